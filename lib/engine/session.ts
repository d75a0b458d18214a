import type { TokenUsage } from "@/lib/protocol/messages";
import { createMessage, type OmniMessage, type Payload, type SessionMeta } from "@/lib/protocol/messages";
import { addUsage } from "@/lib/protocol/usage";
import type { ContextItem } from "@/lib/trace/context";
import { entryOf, forwarded, type MessageEntry } from "@/lib/trace/entries";
import { advance, isRepeatedNotice, type SessionState, stateOf, withNewNotes } from "@/lib/trace/state";
import type { MergeQueue } from "./merge-queue";
import type { LlmRequest, Model, Ports, RunOptions } from "./ports";
import type { Used } from "./reply";
import { Segment } from "./segment";

/** What a root and all its subagents share for the length of a run. */
export interface Tree {
  ports: Ports;
  options: RunOptions;
  queue: MergeQueue;
  runningSubagents: number;
  /** The task loop, through which a session runs its children. */
  runTask(session: Session, prompts: OmniMessage[], signal: AbortSignal): Promise<void>;
}

/** One session during one run. */
export class Session {
  readonly state: SessionState;
  /** The segments that a crash left open. */
  readonly leftOpen: Segment[];

  private constructor(
    readonly tree: Tree,
    readonly id: string,
    readonly origin: string[],
    stored: OmniMessage[],
  ) {
    this.state = stateOf(stored);
    this.leftOpen = Segment.restore(stored, tree.ports.clock);
  }

  static async load(tree: Tree, id: string, origin: string[]): Promise<Session> {
    return new Session(tree, id, origin, await tree.ports.trace.read(id));
  }

  get meta(): SessionMeta {
    if (!this.state.meta) throw new Error(`Session ${this.id} has no session_meta.`);
    return this.state.meta;
  }

  /** The model of its next request. */
  get model(): Model {
    const { meta } = this.state;
    return this.tree.ports.llm.currentModel(meta?.agent?.has_own_model && meta);
  }

  message<P extends Payload>(payload: P): OmniMessage<P> {
    return createMessage(payload, this.tree.ports.clock.now());
  }

  /** Every message passes through here on its way out, so `state` is always the Trace's fold. */
  record(messages: OmniMessage[]): void {
    const fresh = messages.flatMap((given) => {
      if (isRepeatedNotice(this.state, given.payload)) return [];
      const message = withNewNotes(this.state, given);
      advance(this.state, message);
      return message;
    });
    this.push(fresh.map(entryOf));
  }

  say(...payloads: Payload[]): void {
    this.record(payloads.map((payload) => this.message(payload)));
  }

  /** Stores messages that are no part of the stream or the state. */
  keepInTrace(messages: OmniMessage[]): void {
    this.push(messages.map((message) => ({ kind: "private", message })));
  }

  /** Resolves once all that was recorded so far is committed. */
  stored(): Promise<void> {
    return this.tree.queue.drained();
  }

  private push(entries: MessageEntry[]): void {
    const { origin } = this;
    this.tree.queue.push(origin.length > 0 ? entries.map((entry) => forwarded(entry, origin)) : entries);
  }

  request(model: Model, context: ContextItem[]): LlmRequest {
    const { system_prompt, tools } = this.meta;
    return { session_id: this.id, model, system_prompt, tools, context };
  }

  usagePayload({ usage, estimated, cost: reported }: Used, model: Model, began: number): TokenUsage {
    const cost = reported ?? model.costOf?.(usage, began);
    return {
      type: "token_usage",
      request: usage,
      session: addUsage(this.state.usage, usage),
      ...(estimated && { estimated: true }),
      ...(cost !== undefined && { cost }),
      duration_ms: this.tree.ports.clock.now() - began,
      context_window: model.context_window,
    };
  }
}

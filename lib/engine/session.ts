import { entryOf, type MessageEntry } from "@/lib/protocol/entries";
import { createMessage, type OmniMessage, type Payload, type SessionMeta } from "@/lib/protocol/messages";
import { addUsage, costOf } from "@/lib/protocol/usage";
import type { ContextItem } from "@/lib/trace/context";
import { advance, type SessionState, stateOf } from "@/lib/trace/state";
import type { LlmRequest, Model, Ports, RunOptions } from "./ports";
import type { ReplyEnd } from "./reply";
import { Segment } from "./segment";

/** The engine's output. Resuming it says that the last batch is committed. */
export type Batches = AsyncGenerator<MessageEntry[], void>;

/** What a root and all its subagents share for the length of a run. */
export interface Tree {
  ports: Ports;
  options: RunOptions;
  runningSubagents: number;
  /** The task loop, through which a session runs its children. */
  runTask(session: Session, prompts: OmniMessage[], signal: AbortSignal): Batches;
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

  message<P extends Payload>(payload: P): OmniMessage<P> {
    return createMessage(payload, this.tree.ports.clock.now());
  }

  /** Every message passes through here on its way out, so `state` is always the Trace's fold. */
  record(messages: OmniMessage[]): MessageEntry[] {
    for (const message of messages) advance(this.state, message);
    return messages.map(entryOf);
  }

  say(...payloads: Payload[]): MessageEntry[] {
    return this.record(payloads.map((payload) => this.message(payload)));
  }

  request(model: Model, context: ContextItem[]): LlmRequest {
    const { system_prompt, tools } = this.meta;
    return { session_id: this.id, model, system_prompt, tools, context };
  }

  usagePayload(end: Extract<ReplyEnd, { type: "finish" }>, model: Model, began: number): Payload {
    return {
      type: "token_usage",
      request: end.usage,
      session: addUsage(this.state.usage, end.usage),
      ...(end.estimated && { estimated: true }),
      ...(model.prices && { cost: costOf(end.usage, model.prices) }),
      duration_ms: this.tree.ports.clock.now() - began,
      context_window: model.context_window,
    };
  }
}

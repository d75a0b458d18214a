import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { deferred } from "@/lib/common/deferred";
import {
  createMessage,
  type JobEnd,
  type NamedUser,
  type OmniMessage,
  type Verdict,
} from "@/lib/protocol/messages";
import { answerAsOwner, answerIn } from "@/lib/store/commands/answers";
import type { Changed } from "@/lib/store/commands/change-root";
import { type Command, type CommandId, type CommandOf, isSame, ofType } from "@/lib/store/commands/command";
import { takeSteers, withBodies } from "@/lib/store/commands/prompts";
import { type Root, readRoot, type TaskSession } from "@/lib/store/commands/read-root";
import { finishTask } from "@/lib/store/commands/tasks";
import { LeaseLost, type Versions } from "@/lib/store/instances/leases";
import type { OwnedLog } from "@/lib/store/log/owned-log";
import type { Configuration } from "../settings/configuration";

export interface ChannelParts {
  db: Db;
  configuration: Configuration;
  /** Aborts when the task is no longer this runner's. */
  leaseEnded: AbortSignal;
  onStop(stop: CommandOf<"stop">["body"]): void;
  /** The root can't be read, or has another owner. */
  onLost(): void;
}

/** A running task's end of its root's commands. It is the only way in which the task hears from people. */
export class Channel {
  /** A read that raced with the append may still show these as open. */
  private readonly done = new Set<string>();
  private readonly promptOfMessage = new Map<string, CommandId>();
  private readonly callStops = new Map<string, AbortController>();
  private readonly followers: (() => void)[] = [];
  private changed = deferred();
  private reading: Promise<void> = Promise.resolve();
  private nextRead: Promise<void> | undefined;

  constructor(
    private readonly parts: ChannelParts,
    private root: Root,
  ) {}

  /** Acts on what the root held when the task began. */
  open(): Promise<void> {
    return this.accept(this.root);
  }

  get session(): TaskSession {
    return this.root.session;
  }

  get taskId(): string | null {
    return this.root.taskId;
  }

  /** Calls the listener now, and whenever the commands and the configuration have been read again. */
  follow(listener: () => void): void {
    this.followers.push(listener);
    listener();
  }

  get isCompactionAsked(): boolean {
    return ofType(this.commands, "compact").length > 0;
  }

  get askedRestore(): CommandOf<"restore"> | undefined {
    return ofType(this.commands, "restore")[0];
  }

  get stoppedBy(): NamedUser | undefined {
    return ofType(this.commands, "stop")[0]?.body.user;
  }

  get endedJobs(): JobEnd[] {
    return ofType(this.commands, "job_end").map(({ body }) => body);
  }

  /** Aborts when a person stops that one call. */
  stopOfCall(toolCallId: string): AbortController {
    const stop = this.callStops.get(toolCallId) ?? new AbortController();
    this.callStops.set(toolCallId, stop);
    return stop;
  }

  answerTo(toolCallId: string): Verdict | undefined {
    return answerIn(this.commands, toolCallId);
  }

  nextChange(): Promise<void> {
    return this.changed.promise;
  }

  /** Reads the commands, and the configuration if it has changed. It never rejects. */
  read(): Promise<void> {
    this.nextRead ??= this.reading.then(async () => {
      this.nextRead = undefined;
      await this.retrying(() => readRoot(this.parts.db, this.root.log.root_id))
        .then((root) => this.accept(root))
        .catch(this.parts.onLost);
    });
    this.reading = this.nextRead;
    return this.reading;
  }

  /** Every append and every heartbeat brings the versions along, so a lost signal only delays. */
  readIfBehind({ revision, configuration }: Versions): void {
    if (revision > this.root.log.revision || configuration !== this.root.configuration) void this.read();
  }

  /** The prompt that starts the task, unless the log has it already. */
  openingPrompt(): Promise<OmniMessage[]> {
    return this.messagesOf(({ when_busy }) => !when_busy);
  }

  async takeSteers(): Promise<OmniMessage[]> {
    await this.reading;
    await this.change(takeSteers);
    return this.messagesOf(({ when_busy, status }) => when_busy === "steer" && status === "taken");
  }

  async answer(toolCallId: string, verdict: Verdict): Promise<void> {
    await this.change((db, root) => answerAsOwner(db, root, { toolCallId, verdict }));
  }

  /** The command that storing this message carries out, which counts as done from now on. */
  carryOut(message: OmniMessage): CommandId | undefined {
    const command = commandBehind(message) ?? this.promptOfMessage.get(message.id);
    if (!command || !this.commands.some((open) => isSame(open, command))) return undefined;
    this.done.add(nameOf(command));
    return command;
  }

  finish(
    position: OwnedLog["position"] | undefined,
    ending: Parameters<typeof finishTask>[2],
  ): Promise<Changed> {
    const root = { ...this.root, commands: this.commands, log: { ...this.root.log, ...position } };
    return this.retrying(() => finishTask(this.parts.db, root, ending));
  }

  private get commands(): Command[] {
    return this.root.commands.filter((command) => !this.done.has(nameOf(command)));
  }

  private async change(make: (db: Db, root: Root) => Promise<Changed>): Promise<void> {
    const known = { ...this.root, commands: this.commands };
    const { root } = await this.retrying(() => make(this.parts.db, known));
    if (root !== known) await this.accept(root);
  }

  private async accept(root: Root): Promise<void> {
    if (root.log.epoch !== this.root.log.epoch) throw new LeaseLost("Another owner has taken this log.");
    await this.retrying(() => this.parts.configuration.catchUp(root.configuration));
    if (root.log.revision >= this.root.log.revision) this.root = root;
    for (const { body } of ofType(this.commands, "stop")) this.parts.onStop(body);
    for (const listener of this.followers) listener();
    for (const { key } of ofType(this.commands, "stop_call")) this.stopOfCall(key).abort();
    this.changed.resolve();
    this.changed = deferred();
  }

  private async messagesOf(which: (prompt: CommandOf<"prompt">) => boolean): Promise<OmniMessage[]> {
    const wanted = ofType(this.commands, "prompt").filter(which);
    const prompts = await this.retrying(() => withBodies(this.parts.db, this.root.log.root_id, wanted));
    return prompts.flatMap(({ type, key, body }) => {
      this.promptOfMessage.set(body.message_id, { type, key });
      return body.input.map((part, index) =>
        createMessage({ ...part, task_id: key }, Date.now(), index === 0 ? body.message_id : undefined),
      );
    });
  }

  private retrying<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.parts.leaseEnded);
  }
}

function commandBehind({ payload, origin }: OmniMessage): CommandId | undefined {
  if (payload.type === "approval_decision") return { type: "answer", key: payload.tool_call_id };
  if (payload.type === "compaction_begin") return { type: "compact", key: "" };
  if (payload.type === "job_end") return { type: "job_end", key: payload.job_id };
  // A model that has read of a job's end needn't be told.
  if (payload.type === "tool_call_output" && payload.job?.state === "ended" && !origin)
    return { type: "job_end", key: payload.job.id };
  return undefined;
}

function nameOf({ type, key }: CommandId): string {
  return `${type} ${key}`;
}

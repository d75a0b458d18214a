import { untilAvailable } from "@/db/until-available";
import { sharedAbortController } from "@/lib/common/abort";
import { deferred } from "@/lib/common/deferred";
import { systemClock } from "@/lib/engine/clock";
import { CodedError } from "@/lib/engine/coded-error";
import { Paused } from "@/lib/engine/paused";
import type { Trace } from "@/lib/engine/ports";
import { createEngine } from "@/lib/engine/run";
import { isType, type OmniMessage } from "@/lib/protocol/messages";
import type { Changed } from "@/lib/store/commands/change-root";
import type { CommandId } from "@/lib/store/commands/command";
import type { Root } from "@/lib/store/commands/read-root";
import { type Lease, LeaseLost } from "@/lib/store/instances/leases";
import type { GroupCommit } from "@/lib/store/log/group-commit";
import { OwnedLog } from "@/lib/store/log/owned-log";
import { type OpenEnds, openEnds } from "@/lib/store/log/read";
import { ownMessage, readTraceTail } from "@/lib/store/log/traces";
import { notGranted, type Workspace } from "@/lib/tools/files/workspace";
import type { Entry, MessageEntry } from "@/lib/trace/entries";
import { Channel } from "./channel";
import { restoreFiles } from "./restore-files";
import { type ModelParts, taskModel } from "./task-model";
import { TaskPeople } from "./task-people";
import { type ToolParts, taskTools, taskWorkspace } from "./task-tools";
import { nameChat } from "./titles";

export interface RunnerParts extends ModelParts, ToolParts {
  writer: GroupCommit;
}

const RESTORED = new Paused(
  "restored",
  "Paused, because this chat was restored from a backup made during its task. What came after may have happened already, so check before you go on.",
);

/** Runs one task under one lease: connects the engine to the log, the commands, the model and the tools. */
export class Runner {
  readonly lease: Lease;
  readonly channel: Channel;
  /** Resolves when the first entries are stored, or when the runner ends without any. */
  readonly started = deferred();
  readonly ended = deferred();
  private readonly stop = new AbortController();
  private readonly leaseEnd = sharedAbortController();
  private log: OwnedLog | undefined;
  private limits: { people: TaskPeople; workspace(): Workspace } | undefined;
  /** That of the root's last request. */
  private taskId = "";
  private hasFailed = false;

  constructor(
    private readonly parts: RunnerParts,
    root: Root,
  ) {
    this.lease = root.log;
    this.channel = new Channel(
      {
        db: parts.services.db,
        configuration: parts.configuration,
        leaseEnded: this.leaseEnd.signal,
        onStop: ({ afterRestore }) => this.stop.abort(afterRestore ? RESTORED : undefined),
        onRead: () => this.endIfNotPermitted(),
        onLost: () => this.abandon(),
      },
      root,
    );
  }

  async run(): Promise<void> {
    const { parts, lease, channel } = this;
    await channel.open();
    const open = await this.retrying(() => openEnds(parts.services.db, lease));
    const log = new OwnedLog({ log: lease, session: channel.session }, open, parts.writer, (versions) =>
      channel.readIfBehind(versions),
    );
    this.log = log;
    const restore = channel.askedRestore;
    if (!restore) return this.runTask(log, open);
    const restoring = {
      db: parts.services.db,
      store: parts.checkpoints,
      rootId: lease.root_id,
      log,
      leaseEnded: this.leaseEnd.signal,
    };
    return restoreFiles(restoring, restore);
  }

  private async runTask(log: OwnedLog, open: OpenEnds): Promise<void> {
    const { parts, lease, channel } = this;
    const prompt = await channel.openingPrompt();
    const leaseEnded = this.leaseEnd.signal;
    const isNew = prompt.length > 0 || channel.isCompactionAsked;
    const people = new TaskPeople(
      parts.configuration,
      channel.session.user_id,
      log,
      isNew ? prompt : undefined,
    );
    this.limits = { people, workspace: await taskWorkspace(parts.services, channel, people) };
    this.endIfNotPermitted();
    const tools = await taskTools(parts, {
      ...this.limits,
      channel,
      log,
      taskId: () => this.taskId,
      stopped: this.stop.signal,
      leaseEnded,
    });
    leaseEnded.throwIfAborted();

    const engine = createEngine(lease.root_id, {
      llm: taskModel(parts, { channel, people, leaseEnded }),
      environment: tools,
      trace: this.traceOf(log, open),
      clock: systemClock,
    });
    const messages = engine.run(await tools.annotate(prompt), {
      policy: (call) => tools.policy(call),
      approve: (call, signal) => tools.approve(call, signal),
      takeSteers: async () => tools.annotate(await channel.takeSteers()),
      callSignal: (toolCallId) => channel.stopOfCall(toolCallId).signal,
      endedJobs: () => channel.endedJobs,
      reachedCost: () => {
        const { max_cost } = channel.session;
        return max_cost && log.taskCost >= max_cost ? max_cost : undefined;
      },
      signal: this.stop.signal,
      stoppedBy: () => channel.stoppedBy,
      maxTurns: channel.session.max_turns,
      compact: channel.isCompactionAsked,
    });

    const [opening] = prompt;
    let needsTitle = prompt.length > 0 && channel.session.title_source === "prompt";
    for await (const { payload, origin } of messages) {
      if (!origin && payload.type === "request_begin") this.taskId = payload.task_id;
      // Before its first request, `taskId` is still that of the task before.
      const isOwnId = !opening || ("task_id" in opening.payload && opening.payload.task_id === this.taskId);
      if (!origin && payload.type === "abort" && payload.cause === "stop" && isOwnId)
        await this.retrying(() => parts.jobs.stopOfTask(lease.root_id, this.taskId));
      if (!origin && payload.type === "abort") this.hasFailed = payload.cause === "failure";
      // After the first reply, so that the two don't compete on a local model.
      if (!needsTitle || origin || payload.type !== "request_end" || payload.status !== "completed") continue;
      needsTitle = false;
      void nameChat(parts.services, parts.configuration.latest.catalog, channel.session, {
        prompt,
        starterId: people.starterId,
      });
    }
  }

  /** Gives up the lease, or passes it to the next task. */
  finish(): Promise<Changed> {
    this.leaseEnd.signal.throwIfAborted();
    return this.channel.finish(this.log?.position, {
      hasFailed: this.hasFailed || this.stop.signal.reason === RESTORED,
    });
  }

  /** Ends the task as a failure. */
  giveUp(reason: CodedError): void {
    this.stop.abort(reason);
  }

  /** Ends all work and writes nothing more. To the log it looks like a crash. */
  abandon(): void {
    this.log?.close();
    this.leaseEnd.abort(new LeaseLost("The task was handed over."));
    this.stop.abort();
  }

  get isAbandoned(): boolean {
    return this.leaseEnd.signal.aborted;
  }

  private endIfNotPermitted(): void {
    if (!this.limits) return;
    const disabled = this.limits.people.all.find((person) => person.disabled);
    const workspace = this.limits.workspace();
    if (disabled)
      this.giveUp(
        new CodedError("account_disabled", `Stopped, because ${disabled.name}'s account was disabled.`),
      );
    else if (!workspace.isGranted(workspace.root))
      this.giveUp(new CodedError("folder_not_granted", notGranted().message));
  }

  private traceOf(log: OwnedLog, open: OpenEnds): Trace {
    const rootId = this.lease.root_id;
    return {
      read: async (sessionId) => {
        const tail = await this.retrying(() => readTraceTail(this.parts.services.db, rootId, sessionId));
        if (sessionId === rootId)
          this.taskId = tail.findLast((message) => isType(message, "request_begin"))?.payload.task_id ?? "";
        const partials = open.partials.filter(
          ({ body }) => (JSON.parse(body).origin?.at(-1) ?? rootId) === sessionId,
        );
        return [...tail, ...partials.map(ownMessage)];
      },
      append: (entries) =>
        entries.every(({ kind }) => kind === "partial") ? log.append(entries) : this.append(log, entries),
    };
  }

  private async append(log: OwnedLog, entries: MessageEntry[]): Promise<void> {
    const done = entries.flatMap(({ message }): CommandId | [] => this.channel.carryOut(message) ?? []);
    await log.append(
      entries.flatMap((entry) => [entry, ...stateChangeAfter(entry.message)]),
      done,
    );
    if (done.some(({ type }) => type === "prompt" || type === "compact")) this.limits?.people.followLog();
    this.started.resolve();
  }

  private retrying<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.leaseEnd.signal);
  }
}

/** The root's compaction within a task shows in the task's state. One by hand is its own state. */
function stateChangeAfter({ payload, origin }: OmniMessage): Entry[] {
  const isCompaction = payload.type === "compaction_begin" || payload.type === "compaction_end";
  if (origin || !isCompaction || payload.reason === "manual") return [];
  const state = payload.type === "compaction_begin" ? "compacting" : "running";
  return [{ kind: "event", event: { type: "task_state", state } }];
}

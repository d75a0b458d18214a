import { mkdir } from "node:fs/promises";
import { untilAvailable } from "@/db/until-available";
import { sharedAbortController, unlessAborted } from "@/lib/common/abort";
import { deferred } from "@/lib/common/deferred";
import { systemClock } from "@/lib/engine/clock";
import type { Llm, Trace } from "@/lib/engine/ports";
import { createEngine } from "@/lib/engine/run";
import type { Preview } from "@/lib/protocol/events";
import type { OmniMessage, ToolCall } from "@/lib/protocol/messages";
import { imageForModel } from "@/lib/providers/images";
import type { WireImage } from "@/lib/providers/wire";
import { postVerdict, STOP } from "@/lib/store/inbox";
import { holdsLease, type Lease } from "@/lib/store/instances/leases";
import { type GroupCommit, LeaseLost } from "@/lib/store/log/group-commit";
import { OwnedLog } from "@/lib/store/log/owned-log";
import { openEnds } from "@/lib/store/log/read";
import { ownMessage, readTraceTail } from "@/lib/store/log/traces";
import { isCompactionDue, openingPrompt, takeSteers } from "@/lib/store/prompts";
import { readAttachment } from "@/lib/store/sessions/sessions";
import { readSituation, type Situation } from "@/lib/store/situation";
import { NO_EXTRA_TOOLS, ToolEnvironment } from "@/lib/tools/pipeline/pipeline";
import { DEFAULT_SYSTEM_PROMPT } from "@/lib/tools/system-prompt";
import type { Entry, MessageEntry } from "@/lib/trace/entries";
import type { Services } from "../services";
import { generate } from "../settings/call-model";
import type { Catalog } from "../settings/catalog";
import type { McpServers } from "../settings/mcp-servers";
import type { Providers } from "../settings/providers";
import { openWorkspace, workspacePath } from "../storage/workspaces";
import { ApprovalDesk } from "./approval-desk";
import { nameChat } from "./titles";

/** A confirmation of the lease that took longer may be from before a freeze. */
const FRESH_MS = 1000;

export interface RunnerParts {
  services: Services;
  providers: Providers;
  mcpServers: McpServers;
  writer: GroupCommit;
}

/** All that can change while a task runs. */
type Surroundings = Situation & { catalog: Catalog };

/** Runs one task under one lease: connects the engine's ports to the log, the providers and the tools. */
export class Runner {
  /** Resolves when the first entries are stored, or when the runner ends without any. */
  readonly started = deferred();
  private readonly stopper = new AbortController();
  private readonly halter = sharedAbortController();
  private refreshing: Promise<unknown> = Promise.resolve();
  private latest: Surroundings | undefined;
  private log: OwnedLog | undefined;
  private desk: ApprovalDesk | undefined;
  private untitledPrompt: OmniMessage[] = [];

  constructor(
    private readonly parts: RunnerParts,
    readonly lease: Lease,
  ) {}

  async run(): Promise<void> {
    const { services, writer } = this.parts;
    const { db } = services;
    const id = this.lease.root_id;
    await this.refresh();
    const [open, prompts, compact] = await this.patiently(() =>
      Promise.all([openEnds(db, this.lease), openingPrompt(db, id), isCompactionDue(db, this.lease)]),
    );
    const environment = await this.createEnvironment();
    this.halter.signal.throwIfAborted();
    if (this.situation.session.title_source === "prompt") this.untitledPrompt = prompts;

    const log = new OwnedLog(this.lease, open, writer);
    const desk = new ApprovalDesk({
      log,
      situation: () => this.situation,
      preview: (call, signal) => environment.preview(call, signal),
      post: (toolCallId, verdict) => this.patiently(() => postVerdict(db, this.lease, toolCallId, verdict)),
    });
    this.log = log;
    this.desk = desk;
    const trace: Trace = {
      read: async (sessionId) => [
        ...(await this.patiently(() => readTraceTail(db, id, sessionId))),
        ...open.partials
          .filter(({ body }) => (JSON.parse(body).origin?.at(-1) ?? id) === sessionId)
          .map(ownMessage),
      ],
      append: (entries) =>
        entries.every(({ kind }) => kind === "partial") ? log.append(entries) : this.append(log, entries),
    };
    const run = createEngine(id, { llm: this.llm(), environment, trace, clock: systemClock }).run(prompts, {
      approve: (call, signal) => desk.approve(call, signal),
      policy: (call) => desk.policy(call),
      takeSteers: () => this.patiently(() => takeSteers(db, this.lease)),
      signal: this.stopper.signal,
      maxTurns: this.situation.session.max_turns,
      compact,
      silent: true,
    });
    // Clients read the log, so the run is silent, and its first step is the whole task.
    await run.next();
  }

  /** Reads the inbox and the settings again, and acts on them. */
  refresh(): Promise<void> {
    const done = this.refreshing.then(async () => {
      this.latest = await this.patiently(() => this.readSurroundings());
      if (this.latest.mail.some(({ key }) => key === STOP)) this.stopper.abort();
      else await this.desk?.review();
    });
    this.refreshing = done.catch(() => {});
    return done;
  }

  giveUp(reason: string): void {
    this.stopper.abort(reason);
  }

  /** Ends all work and writes nothing more. To the log it looks like a crash. */
  halt(): void {
    this.log?.close();
    this.halter.abort(new LeaseLost("The task was handed over."));
    this.stopper.abort();
  }

  /** That of the inbox and the settings, when they were last read. */
  get revision(): string | undefined {
    return this.latest?.revision;
  }

  get halted(): boolean {
    return this.halter.signal.aborted;
  }

  patiently<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.halter.signal);
  }

  private get situation(): Surroundings {
    if (!this.latest) throw new Error("The runner hasn't read its session yet.");
    return this.latest;
  }

  private async readSurroundings(): Promise<Surroundings> {
    const { services, providers } = this.parts;
    const [situation, catalog] = await Promise.all([
      readSituation(services.db, this.lease.root_id),
      providers.catalog(),
    ]);
    return { ...situation, catalog };
  }

  private async createEnvironment(): Promise<ToolEnvironment> {
    const { services, mcpServers } = this.parts;
    const { session, catalog } = this.situation;
    // A restore brings back chats without their folders. If this fails, the tools will say why.
    if (!session.workspace)
      await mkdir(workspacePath(services.config, session), { recursive: true }).catch(() => {});
    return new ToolEnvironment({
      workspace: await openWorkspace(services.config, session),
      sandbox: services.sandbox,
      basePrompt: catalog.settings.system_prompt ?? DEFAULT_SYSTEM_PROMPT,
      extraTools:
        (await unlessAborted(
          this.patiently(() => mcpServers.forTask()),
          this.stopper.signal,
        )) ?? NO_EXTRA_TOOLS,
      clearToStart: (call) => this.clearToStart(call),
    });
  }

  private async clearToStart(call: ToolCall): Promise<Preview | undefined> {
    while (true) {
      const asked = performance.now();
      if (!(await this.patiently(() => holdsLease(this.parts.services.db, this.lease)))) this.halt();
      this.halter.signal.throwIfAborted();
      if (performance.now() - asked < FRESH_MS) return this.desk?.shownFor(call);
    }
  }

  private llm(): Llm {
    const images = new Map<string, WireImage>();
    const loadImage = async (id: string): Promise<WireImage> => {
      const known = images.get(id);
      if (known) return known;
      const { data, mime_type } = await this.patiently(() =>
        readAttachment(this.parts.services.db, this.lease.root_id, id),
      );
      const image = await imageForModel(data, mime_type);
      images.set(id, image);
      return image;
    };
    return {
      learnModel: () => this.situation.catalog.learn(this.situation.session, { load: true }),
      currentModel: () => this.situation.catalog.model(this.situation.session),
      streamGenerate: (request, signal) => generate(this.situation.catalog, request, signal, loadImage),
    };
  }

  private async append(log: OwnedLog, entries: MessageEntry[]): Promise<void> {
    await log.append(entries.flatMap((entry) => [entry, ...stateChangeAfter(entry.message)]));
    this.started.resolve();
    for (const { message } of entries) {
      const { payload, origin } = message;
      if (payload.type === "tool_call_output") this.desk?.finished(payload.tool_call_id);
      if (payload.type === "request_end" && payload.status === "completed" && !origin) this.nameChatOnce();
    }
  }

  /** After the first reply, so that it doesn't compete with it on a local model. */
  private nameChatOnce(): void {
    const prompt = this.untitledPrompt.splice(0).map(({ payload }) => payload);
    if (prompt.length === 0) return;
    const { services } = this.parts;
    nameChat(services, this.situation.catalog, this.situation.session, prompt).catch((error: unknown) =>
      services.logger.warn({ error }, "naming a chat failed"),
    );
  }
}

/** The root's compaction within a task shows in the task's state. One by hand is its own state. */
function stateChangeAfter({ payload, origin }: OmniMessage): Entry[] {
  const isCompaction = payload.type === "compaction_begin" || payload.type === "compaction_end";
  if (origin || !isCompaction || payload.reason === "manual") return [];
  return [
    {
      kind: "event",
      event: { type: "task_state", state: payload.type === "compaction_begin" ? "compacting" : "running" },
    },
  ];
}

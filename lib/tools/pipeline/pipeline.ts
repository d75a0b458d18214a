import type { Semaphore } from "@/lib/common/semaphore";
import type { Environment, Problem, SeenFiles } from "@/lib/engine/ports";
import type { Preview } from "@/lib/protocol/events";
import type { FileHashes, Notice, OmniMessage, ToolCall, Verdict } from "@/lib/protocol/messages";
import { OwnChanges } from "../files/seen";
import type { Workspace } from "../files/workspace";
import type { Sandbox } from "../sandbox/sandbox";
import { buildSystemPrompt } from "../system-prompt";
import type { Tool } from "../tool";
import { findProblem, normalize } from "./check";
import { type ApprovalStore, ask, awaitAnswer, decideAtOnce } from "./decide";
import { CallOrder } from "./order";
import { previewOf } from "./preview";
import { failure, runTool, stillAvailable } from "./run";
import type { Output, Step } from "./step";
import type { Toolbox } from "./toolbox";
import { trackFiles } from "./track-files";

export interface PipelineParts {
  workspace: Workspace;
  sandbox: Sandbox;
  basePrompt: string;
  toolbox: Toolbox;
  approvals: ApprovalStore;
  commandsOfServer: Semaphore;
  /** Further steps, which come last before the tool. */
  steps?: Step[];
}

/** What the calls of one task pass through: check, preview, decide, order, run. */
export class ToolPipeline implements Environment {
  private readonly order: CallOrder;
  private readonly changes: OwnChanges;
  private readonly steps: Step[];
  /** The previews of allowed calls, from their verdict until they start. */
  private readonly shown = new Map<string, Preview | undefined>();
  private described: Tool[];

  constructor(private readonly parts: PipelineParts) {
    this.order = new CallOrder(parts.commandsOfServer);
    this.changes = new OwnChanges(parts.workspace);
    this.described = parts.toolbox.list();
    this.steps = [
      (...step) => this.order.step(...step),
      stillAvailable(parts.toolbox),
      trackFiles(this.changes),
      ...(parts.steps ?? []),
    ];
  }

  normalize(call: ToolCall): string | undefined {
    return normalize(call, this.parts.toolbox);
  }

  findProblem(call: ToolCall): Problem | undefined {
    return findProblem(call, this.parts.toolbox);
  }

  policy(call: ToolCall): Verdict | undefined {
    const verdict = decideAtOnce(call, this.parts.approvals);
    return verdict && this.decided(call, verdict);
  }

  async approve(message: OmniMessage<ToolCall>, signal: AbortSignal): Promise<Verdict> {
    const { workspace, sandbox, toolbox, approvals } = this.parts;
    const call = message.payload;
    await ask(message, approvals, async () => {
      // A diff made before an earlier write has ended would be stale at once.
      await this.order.afterEarlierFileCalls();
      const preview = await previewOf(call, toolbox.find(call.name), { workspace, sandbox, signal });
      signal.throwIfAborted();
      return preview;
    });
    return this.decided(call, await awaitAnswer(call, approvals, signal));
  }

  async *executeTool(call: ToolCall, signal: AbortSignal, seen: SeenFiles): Output {
    const { workspace, sandbox, toolbox } = this.parts;
    const context = {
      workspace,
      sandbox,
      signal,
      files: this.changes.forSession(seen),
      shown: this.shown.get(call.tool_call_id),
    };
    this.shown.delete(call.tool_call_id);
    const from = (index: number): Output =>
      this.steps[index]?.(call, context, () => from(index + 1)) ?? runTool(call, toolbox, context);
    try {
      return yield* from(0);
    } catch (error) {
      return failure(error);
    }
  }

  followChanges(seen: SeenFiles): () => FileHashes | undefined {
    const files = this.changes.forSession(seen);
    return () => files.updates();
  }

  async describe(): ReturnType<Environment["describe"]> {
    const { basePrompt, workspace, sandbox, toolbox } = this.parts;
    this.described = toolbox.list();
    return {
      system_prompt: await buildSystemPrompt(basePrompt, workspace, sandbox, this.described),
      tools: this.described.map((tool) => tool.definition),
      workspace: workspace.root,
    };
  }

  toolsChanged(): boolean {
    const now = this.parts.toolbox.list();
    return now.length !== this.described.length || now.some((tool, index) => tool !== this.described[index]);
  }

  notices(): Notice[] {
    return this.parts.toolbox.notices();
  }

  private decided({ tool_call_id }: ToolCall, verdict: Verdict): Verdict {
    const request = this.parts.approvals.pendingRequest(tool_call_id);
    if (request && verdict.decision === "allow") this.shown.set(tool_call_id, request.preview);
    return verdict;
  }
}

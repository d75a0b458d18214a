import { unlessAborted } from "@/lib/common/abort";
import { shapeOfArguments } from "@/lib/common/json-schema";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { describeError, ellipsize } from "@/lib/common/text";
import type { Environment, SeenFiles, ToolResult } from "@/lib/engine/ports";
import type { Preview } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import { argumentsToRun, type FileHashes, type Notice, type ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import { OwnChanges } from "../files/seen";
import type { Workspace } from "../files/workspace";
import { didYouMean } from "../near-miss";
import type { Sandbox } from "../sandbox/sandbox";
import { buildSystemPrompt } from "../system-prompt";
import type { Tool, ToolContext } from "../tool";
import { coerce, unknownArguments } from "./arguments";

/** OpenAI refuses a request with more. */
export const MAX_TOOLS = 128;

/** Tools from outside Weft, which can come and go while a task runs. */
export interface ExtraTools {
  current(): Tool[];
  /** A sentence for each server or tool that should be there and isn't. */
  missing(): string[];
  /** Catches up with the settings, and with lists that are being read. */
  refresh(): Promise<void>;
}

export const NO_EXTRA_TOOLS: ExtraTools = { current: () => [], missing: () => [], refresh: async () => {} };

export interface EnvironmentParts {
  workspace: Workspace;
  sandbox: Sandbox;
  basePrompt: string;
  extraTools: ExtraTools;
  /** Runs last before a tool starts, and throws if it may not. Gives the preview that it waited with. */
  clearToStart(call: ToolCall): Promise<Preview | undefined>;
}

export class ToolEnvironment implements Environment {
  private readonly order = new KeyedLock();
  private readonly changes: OwnChanges;
  private described: Tool[];

  constructor(private readonly parts: EnvironmentParts) {
    this.changes = new OwnChanges(parts.workspace);
    this.described = this.tools();
  }

  async describe(): ReturnType<Environment["describe"]> {
    const { basePrompt, workspace, sandbox } = this.parts;
    this.described = this.tools();
    return {
      system_prompt: await buildSystemPrompt(basePrompt, workspace, sandbox, this.described),
      tools: this.described.map((tool) => tool.definition),
      workspace: workspace.root,
    };
  }

  toolsChanged(): boolean {
    const now = this.tools();
    return now.length !== this.described.length || now.some((tool, index) => tool !== this.described[index]);
  }

  notices(): Notice[] {
    const { extraTools } = this.parts;
    const excess = extraTools
      .current()
      .slice(MAX_TOOLS - BUILT_IN_TOOLS.size)
      .map((tool) => tool.definition.name);
    const tooMany = `A model takes at most ${MAX_TOOLS} tools, so ${excess.length} are left out: ${ellipsize(excess.join(", "), 300)}. Switch others off in Settings.`;
    return [...extraTools.missing(), ...(excess.length > 0 ? [tooMany] : [])].map((text) => ({
      notice: "tools_left_out",
      text,
    }));
  }

  normalize(call: ToolCall): string | undefined {
    const tool = this.find(call.name);
    const written: unknown = JSON.parse(call.arguments);
    const meant = tool && JSON.stringify(coerce(written, shapeOfArguments(tool.definition.parameters)));
    return meant === JSON.stringify(written) ? undefined : meant;
  }

  findProblem(call: ToolCall): string | undefined {
    const tool = this.find(call.name);
    if (!tool) return this.unknownTool(call.name);
    const input: unknown = JSON.parse(argumentsToRun(call));
    const problem =
      unknownArguments(input, shapeOfArguments(tool.definition.parameters)) ?? tool.findProblem(input);
    return problem && `Invalid arguments for ${call.name}: ${problem}. Mend them and call it again.`;
  }

  async preview(call: ToolCall, signal: AbortSignal): Promise<Preview | undefined> {
    const { workspace, sandbox } = this.parts;
    const tool = this.find(call.name);
    if (!tool?.preview) return undefined;
    try {
      await workspace.requireRoot();
      return await tool.preview(JSON.parse(argumentsToRun(call)), { workspace, sandbox, signal });
    } catch (error) {
      return { type: "problem", message: describeError(error) };
    }
  }

  followChanges(seen: SeenFiles): () => FileHashes | undefined {
    const files = this.changes.forSession(seen);
    return () => files.updates();
  }

  /** File tools take turns. Any other call waits for those before it, but holds up nobody. */
  async *executeTool(call: ToolCall, stop: AbortSignal, seen: SeenFiles): AsyncGenerator<string, ToolResult> {
    const { workspace, sandbox, extraTools } = this.parts;
    const isBuiltIn = BUILT_IN_TOOLS.has(call.name);
    const takesTurns = BUILT_IN_TOOLS.get(call.name)?.traits.includes("files");
    const release = await this.order.acquire("files");
    if (!takesTurns) release();
    try {
      await (isBuiltIn ? workspace.requireRoot() : extraTools.refresh());
      const tool = this.find(call.name);
      if (!tool)
        return {
          status: "failed",
          note: `${call.name} has been removed or switched off, so it did not run.`,
        };
      const files = this.changes.forSession(seen);
      const recordChanges = takesTurns ? undefined : await this.changes.watch();
      const shown = await this.parts.clearToStart(call);
      stop.throwIfAborted();
      const result = yield* runWithinTime(tool, JSON.parse(argumentsToRun(call)), {
        workspace,
        sandbox,
        files,
        shown,
        signal: stop,
      });
      await recordChanges?.();
      if (!isBuiltIn) await extraTools.refresh();
      return { ...result, file_hashes: files.updates() };
    } catch (error) {
      return { status: "failed", note: describeError(error) };
    } finally {
      release();
    }
  }

  private tools(): Tool[] {
    return [...BUILT_IN_TOOLS.values(), ...this.parts.extraTools.current()].slice(0, MAX_TOOLS);
  }

  private find(name: string): Tool | undefined {
    return BUILT_IN_TOOLS.get(name) ?? this.tools().find((tool) => tool.definition.name === name);
  }

  private unknownTool(name: string): string {
    const names = this.tools().map((tool) => tool.definition.name);
    return `Unknown tool ${JSON.stringify(name)}.${didYouMean(name, names)} The tools are: ${names.join(", ")}.`;
  }
}

async function* runWithinTime(
  tool: Tool,
  input: unknown,
  context: ToolContext,
): AsyncGenerator<string, ToolResult> {
  const ms = tool.timeoutMs?.(input) ?? LIMITS.toolDefaultMs;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  try {
    const signal = AbortSignal.any([context.signal, timeout.signal]);
    const run = tool.run(input, { ...context, signal });
    while (true) {
      const next = await unlessAborted(run.next(), signal);
      if (!next) return { status: "timeout", note: `[Timed out after ${ms / 1000} s and was stopped.]` };
      if (next.done) return next.value ?? { status: "completed" };
      if (next.value) yield next.value;
    }
  } catch (error) {
    return { status: "failed", note: describeError(error) };
  } finally {
    clearTimeout(timer);
  }
}

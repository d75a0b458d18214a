import { unlessAborted } from "@/lib/engine/abort";
import type { Environment, ToolResult } from "@/lib/engine/ports";
import type { Preview } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import type { ToolCall } from "@/lib/protocol/messages";
import { describeError } from "@/lib/protocol/text";
import { BUILT_IN_TOOLS } from "./built-in";
import type { Sandbox } from "./commands/sandbox";
import type { Workspace } from "./files/workspace";
import { KeyedLock } from "./keyed-lock";
import { buildSystemPrompt } from "./system-prompt";
import type { Tool } from "./tool";

const MAX_TOOLS = 128;

export interface EnvironmentParts {
  workspace: Workspace;
  sandbox: Sandbox;
  basePrompt: string;
  extraTools: Tool[];
  /** Runs last before a tool starts, and throws if it may not. Gives what the approver was shown. */
  clearToStart(call: ToolCall): Promise<Preview | undefined>;
}

export class ToolEnvironment implements Environment {
  private readonly tools: Map<string, Tool>;
  private readonly order = new KeyedLock();

  constructor(private readonly parts: EnvironmentParts) {
    const all = [...BUILT_IN_TOOLS.values(), ...parts.extraTools].slice(0, MAX_TOOLS);
    this.tools = new Map(all.map((tool) => [tool.definition.name, tool]));
  }

  async describe(): ReturnType<Environment["describe"]> {
    const { basePrompt, workspace, sandbox } = this.parts;
    return {
      system_prompt: await buildSystemPrompt(basePrompt, workspace, sandbox),
      tools: [...this.tools.values()].map((tool) => tool.definition),
      workspace: workspace.root,
    };
  }

  findProblem({ name, arguments: json }: ToolCall): string | undefined {
    const tool = this.tools.get(name);
    if (!tool)
      return `Unknown tool ${JSON.stringify(name)}. The tools are: ${[...this.tools.keys()].join(", ")}.`;
    const problem = tool.findProblem(JSON.parse(json));
    return problem && `Invalid arguments for ${name}: ${problem}. Mend them and call it again.`;
  }

  async preview(call: ToolCall, signal: AbortSignal): Promise<Preview | undefined> {
    const { workspace, sandbox } = this.parts;
    try {
      return await this.tools
        .get(call.name)
        ?.preview?.(JSON.parse(call.arguments), { workspace, sandbox, signal });
    } catch (error) {
      return { type: "problem", message: describeError(error) };
    }
  }

  async *executeTool(call: ToolCall, stop: AbortSignal): AsyncGenerator<string, ToolResult> {
    const tool = this.tools.get(call.name);
    if (!tool) return { status: "failed", note: this.findProblem(call) };
    const release = tool.traits.includes("files") ? await this.order.acquire("files") : undefined;
    const timeout = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    try {
      const { workspace, sandbox } = this.parts;
      const input: unknown = JSON.parse(call.arguments);
      const shown = await this.parts.clearToStart(call);
      stop.throwIfAborted();
      const ms = tool.timeoutMs?.(input) ?? LIMITS.toolDefaultMs;
      timer = setTimeout(() => timeout.abort(), ms);
      const signal = AbortSignal.any([stop, timeout.signal]);
      const run = tool.run(input, { workspace, sandbox, signal, shown });
      while (true) {
        const next = await unlessAborted(run.next(), signal);
        if (!next) return { status: "timeout", note: `[Timed out after ${ms / 1000} s and was stopped.]` };
        if (next.done) return next.value ?? { status: "completed" };
        yield next.value;
      }
    } catch (error) {
      return { status: "failed", note: describeError(error) };
    } finally {
      clearTimeout(timer);
      release?.();
    }
  }
}

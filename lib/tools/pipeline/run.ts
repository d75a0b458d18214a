import { unlessAborted } from "@/lib/common/abort";
import { describeError } from "@/lib/common/text";
import { CodedError, codeOf } from "@/lib/engine/coded-error";
import type { ToolResult } from "@/lib/engine/ports";
import { LIMITS } from "@/lib/protocol/limits";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import type { ToolContext, ToolRun } from "../tool";
import type { Output, Step } from "./step";
import type { Toolbox } from "./toolbox";

/** How long a tool that was stopped gets to end, so that what it changed last is recorded too. */
const ENDING_MS = 1500;

export function failure(error: unknown): ToolResult {
  return { status: "failed", code: codeOf(error, "tool_failed"), note: describeError(error) };
}

/** A call may have waited long, and what it needs may be gone. An MCP call may also change its server's list. */
export function stillAvailable(toolbox: Toolbox): Step {
  return async function* ({ name }, { workspace }, next) {
    const isBuiltIn = BUILT_IN_TOOLS.has(name);
    await (isBuiltIn ? workspace.requireRoot() : toolbox.extra.refresh());
    const result = yield* next();
    if (!isBuiltIn) await toolbox.extra.refresh();
    return result;
  };
}

/** Runs the tool itself, within its time, and within the limits that hold by now. */
export async function* runTool(call: ToolCall, toolbox: Toolbox, context: ToolContext): Output {
  context.signal.throwIfAborted();
  const tool = toolbox.find(call.name);
  if (!tool)
    throw new CodedError("tool_removed", `${call.name} has been removed or switched off, so it did not run.`);
  const refusal = toolbox.whyRefused(call);
  if (refusal) throw new CodedError(refusal.code, refusal.message);
  context.workspace.requireGranted();
  const input: unknown = JSON.parse(argumentsToRun(call));
  const ms = tool.timeoutMs?.(input) ?? LIMITS.toolDefaultMs;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), ms);
  const signal = AbortSignal.any([context.signal, timeout.signal]);
  const confinement = toolbox.confinement();
  let run: ToolRun | undefined;
  try {
    run = tool.run(input, { ...context, signal, confinement });
    while (true) {
      const next = await unlessAborted(run.next(), signal);
      if (!next)
        return {
          status: "timeout",
          code: "timed_out",
          note: `[Timed out after ${ms / 1000} s and was stopped.]`,
        };
      if (next.done) return next.value ?? { status: "completed" };
      if (next.value) yield next.value;
    }
  } catch (error) {
    return failure(error);
  } finally {
    clearTimeout(timer);
    if (run && signal.aborted)
      await unlessAborted(
        drain(run).catch(() => {}),
        AbortSignal.timeout(ENDING_MS),
      );
  }
}

async function drain(run: ToolRun): Promise<void> {
  for await (const _ of run);
}

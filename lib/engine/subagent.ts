import { z } from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import { findingsIn } from "@/lib/trace/findings";
import type { Problem, ToolResult } from "./ports";
import { Session } from "./session";

export const RUN_SUBAGENT = "run_subagent";

export const subagentArguments = z.object({
  prompt: z
    .string()
    .regex(/\S/, "must not be blank")
    .describe("The whole task. The subagent sees nothing else."),
  description: z.string().optional().describe("A few words that name the task for the user"),
});

const SUBAGENT_NOTE =
  "You are a subagent: another agent gave you this task and sees only your final message, so put everything it needs there.";

export function nestingProblem(call: ToolCall, depth: number): Problem | undefined {
  if (call.name !== RUN_SUBAGENT || depth < LIMITS.subagentDepth) return undefined;
  return {
    code: "subagent_too_deep",
    message: `Subagents nest at most ${LIMITS.subagentDepth} deep. Do this work yourself.`,
  };
}

export interface SubagentResult extends ToolResult {
  text?: string;
}

/** Runs a child session as one of its parent's producers. After a crash, the child carries on. */
export async function runSubagent(
  parent: Session,
  call: ToolCall,
  signal: AbortSignal,
): Promise<SubagentResult> {
  const { tree } = parent;
  const { tool_call_id } = call;
  const known = parent.state.attempt?.calls.find((open) => open.message.payload === call)?.childId;
  if (!known && tree.runningSubagents >= LIMITS.runningSubagents) {
    const note = `At most ${LIMITS.runningSubagents} subagents run at once. Try again when others have finished.`;
    return { status: "failed", code: "too_many_subagents", note };
  }

  tree.runningSubagents++;
  try {
    const id = known ?? crypto.randomUUID();
    if (!known) parent.say({ type: "subagent", session_id: id, tool_call_id });
    const child = await Session.load(tree, id, [...parent.origin, id]);
    if (!child.state.task) {
      const { prompt } = subagentArguments.pick({ prompt: true }).parse(JSON.parse(argumentsToRun(call)));
      child.say(childMeta(parent, child), {
        type: "text",
        role: "user",
        text: prompt,
        ...(parent.state.sent && { sent: parent.state.sent }),
        stop_reason: "completed",
      });
    }
    const changedFiles = tree.ports.environment.followChanges?.(parent.state.seenFiles);
    await tree.runTask(child, [], signal);
    return { ...resultOf(child, signal), file_hashes: changedFiles?.() };
  } finally {
    tree.runningSubagents--;
  }
}

function childMeta({ meta, origin, tree }: Session, child: Session): Session["meta"] {
  const { provider, model_id } = tree.ports.llm.currentModel();
  const mayNest = child.origin.length < LIMITS.subagentDepth;
  return {
    ...meta,
    session_id: child.id,
    provider,
    model_id,
    system_prompt: origin.length > 0 ? meta.system_prompt : `${meta.system_prompt}\n\n${SUBAGENT_NOTE}`,
    tools: meta.tools.filter((tool) => mayNest || tool.name !== RUN_SUBAGENT),
  };
}

function resultOf(child: Session, signal: AbortSignal): SubagentResult {
  const outcome = child.state.task?.outcome;
  if (outcome?.type === "answered") return { status: "completed", text: outcome.text };
  const text = findingsIn(child.state.context);
  if (signal.aborted)
    return {
      status: "aborted",
      code: "stopped",
      text,
      note: "[The subagent was stopped before it finished.]",
    };
  return {
    status: "failed",
    code: "subagent_failed",
    text,
    note: `The subagent did not finish. ${outcome?.text ?? ""}`,
  };
}

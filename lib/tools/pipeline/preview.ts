import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import type { Preview } from "@/lib/protocol/events";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import type { Tool, ToolContext } from "../tool";

/** What a call would do, or why it would fail. It changes nothing. */
export async function previewOf(
  call: ToolCall,
  tool: Tool | undefined,
  context: ToolContext,
): Promise<Preview | undefined> {
  if (!tool?.preview) return undefined;
  try {
    await context.workspace.requireRoot();
    return await tool.preview(JSON.parse(argumentsToRun(call)), context);
  } catch (error) {
    return { type: "problem", message: describeError(error), code: codeOf(error, "tool_failed") };
  }
}

import type { ToolResult } from "@/lib/engine/ports";
import type { ToolCall } from "@/lib/protocol/messages";
import type { ToolContext } from "../tool";

export type Output = AsyncGenerator<string, ToolResult>;

/** One thing that happens around an allowed call. It runs the rest with `next`, and what it throws fails the call. */
export type Step = (
  call: ToolCall,
  context: ToolContext,
  next: (more?: Partial<ToolContext>) => Output,
) => Output;

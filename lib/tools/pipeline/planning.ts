import { isRecord } from "@/lib/common/json";
import type { Problem } from "@/lib/engine/ports";
import { type Effect, writesFiles } from "../effect";
import type { Tool } from "../tool";

/** An MCP tool may only read, so in the mode `plan` it asks instead. */
export function whyNotWhilePlanning(effect: Effect): Problem | undefined {
  if (!writesFiles(effect) || effect.reaches === "mcp_server") return undefined;
  const why =
    effect.writes === "anything" && !effect.leavesSandbox
      ? " Without a sandbox, no command can be held to reading."
      : "";
  return {
    code: "plan_first",
    message: `In the mode plan the workspace is read-only, so this did not run.${why} Put the change into the plan.`,
  };
}

/** A command that names no access is held to reading, instead of being refused. */
export function argumentsWhilePlanning(tool: Tool, input: unknown): unknown {
  return tool.effect({}).runs && isRecord(input) ? { ...input, access: input.access ?? "read" } : input;
}

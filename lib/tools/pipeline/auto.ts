import { describeError } from "@/lib/common/text";
import type { ReasonToAsk } from "@/lib/protocol/events";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import type { ToolContext } from "../tool";
import { type Checkpoints, reachOf } from "./checkpoint";

/** Why what a call does couldn't be undone, which is when the mode `auto` asks. */
export async function reasonToAsk(
  call: ToolCall,
  context: ToolContext,
  checkpoints: Checkpoints,
): Promise<ReasonToAsk | undefined> {
  const traits = BUILT_IN_TOOLS.get(call.name)?.traits;
  if (!traits)
    return {
      code: "mcp_tool",
      message: "An MCP tool can act outside the workspace, where nothing can be undone.",
    };
  if (traits.includes("network"))
    return { code: "network", message: "An address can carry data out, which can't be undone." };
  if (traits.includes("process")) {
    const { network, access, background } = JSON.parse(argumentsToRun(call));
    if (!context.sandbox.active)
      return {
        code: "not_sandboxed",
        message: "Without a sandbox, a command can change what no checkpoint covers.",
      };
    if (network) return { code: "network", message: "What goes over the network can't be undone." };
    if (background) return { code: "background", message: "What a job writes later on is in no checkpoint." };
    if (access === "full")
      return {
        code: "full_access",
        message: "With full access it can change the git repository, which can't be undone.",
      };
  }
  // A path that can't be reached fails by itself, with nothing changed.
  const reach = await reachOf(call, context).catch(() => undefined);
  const failed = (error: unknown): { code: "failed"; reason: string } => ({
    code: "failed",
    reason: describeError(error),
  });
  const obstacle = reach && (await checkpoints.obstacle(reach.path, context.signal).catch(failed));
  if (!obstacle) return undefined;
  if (obstacle.code === "git") return { code: "git", message: "It writes into .git, which can't be undone." };
  return {
    code: "no_checkpoint",
    message: `No checkpoint can be made, so it couldn't be undone. ${obstacle.reason}`,
  };
}

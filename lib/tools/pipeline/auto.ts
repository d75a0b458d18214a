import { describeError } from "@/lib/common/text";
import type { ReasonToAsk } from "@/lib/protocol/events";
import type { Effect } from "../effect";
import type { ToolContext } from "../tool";
import { type Checkpoints, filesToSave, whyNeverUndoable } from "./checkpoint";

/** Why what a call does couldn't be undone, which is when the mode `auto` asks. */
export async function reasonToAsk(
  effect: Effect,
  { workspace, signal }: ToolContext,
  checkpoints: Checkpoints,
): Promise<ReasonToAsk | undefined> {
  const reason = whyNeverUndoable(effect, workspace);
  if (reason) return reason;
  // A path that can't be reached fails by itself, with nothing changed.
  const files = await filesToSave(effect, workspace).catch(() => undefined);
  const failed = (error: unknown): { code: "failed"; reason: string } => ({
    code: "failed",
    reason: describeError(error),
  });
  const obstacle = files && (await checkpoints.obstacle(files.path, signal).catch(failed));
  if (!obstacle) return undefined;
  if (obstacle.code === "git") return { code: "git", message: "It writes into .git, which can't be undone." };
  return {
    code: "no_checkpoint",
    message: `No checkpoint can be made, so it couldn't be undone. ${obstacle.reason}`,
  };
}

import { LIMITS } from "@/lib/protocol/limits";
import { createMessage, type FilesReversed } from "@/lib/protocol/messages";
import { closeCheckpoint, deleteOpenCheckpoint } from "@/lib/store/checkpoints";
import type { DirectiveOf } from "@/lib/store/directives/directive";
import { entryOf } from "@/lib/trace/entries";
import type { CheckpointStore } from "../checkpoints/store";
import type { Services } from "../services";
import type { Held } from "./held";

/** Carries out an undo or a redo. It runs under the lease as a task does, so after a crash the next holder completes it. */
export async function reverseFiles(
  { services: { db }, checkpoints }: { services: Services; checkpoints: CheckpointStore },
  { rootId, log, leaseEnded, retrying }: Held,
  { type, key, body }: DirectiveOf<"reversal">,
): Promise<void> {
  const row = { root_id: rootId, id: key };
  const { result } = await checkpoints.threads.run(
    "apply",
    { root: body.workspace, record: body.record },
    leaseEnded,
  );
  if ("error" in result) await retrying(() => deleteOpenCheckpoint(db, row));
  else await retrying(() => closeCheckpoint(db, row, undefined));

  const effects: Omit<FilesReversed, "type" | "action" | "undo_id" | "task_id" | "task_ids"> =
    "error" in result
      ? { changes: [], error: result.error, code: "restore_failed" }
      : {
          changes: result.changes,
          ...(result.total > result.changes.length && { changes_total: result.total }),
          ...(result.skipped.length > 0 && { skipped: result.skipped.slice(0, LIMITS.changesInUndo) }),
        };
  const { workspace: _workspace, record: _record, ...about } = body;
  const message = createMessage({ type: "undo", ...about, ...effects }, Date.now(), key);
  await log.append([entryOf(message)], [{ type, key }]);
}

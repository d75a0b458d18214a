import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { LIMITS } from "@/lib/protocol/limits";
import { createMessage, type FilesRestored } from "@/lib/protocol/messages";
import { closeCheckpoint, deleteOpenCheckpoint } from "@/lib/store/checkpoints";
import type { CommandOf } from "@/lib/store/commands/command";
import type { OwnedLog } from "@/lib/store/log/owned-log";
import { entryOf } from "@/lib/trace/entries";
import type { CheckpointStore } from "../checkpoints/store";

interface Restoring {
  db: Db;
  store: CheckpointStore;
  rootId: string;
  log: OwnedLog;
  leaseEnded: AbortSignal;
}

/** Carries out an undo or a redo. It runs under the lease as a task does, so after a crash the next owner completes it. */
export async function restoreFiles(
  { db, store, rootId, log, leaseEnded }: Restoring,
  { type, key, body }: CommandOf<"restore">,
): Promise<void> {
  const retrying = <T>(work: () => Promise<T>): Promise<T> => untilAvailable(work, leaseEnded);
  const row = { root_id: rootId, id: key };
  const { result } = await store.threads.run(
    "apply",
    { root: body.workspace, record: body.record },
    leaseEnded,
  );
  if ("error" in result) await retrying(() => deleteOpenCheckpoint(db, row));
  else await retrying(() => closeCheckpoint(db, row, undefined));

  const outcome: Omit<FilesRestored, "type" | "action" | "undo_id" | "task_id" | "task_ids"> =
    "error" in result
      ? { changes: [], error: result.error, code: "restore_failed" }
      : {
          changes: result.changes,
          ...(result.total > result.changes.length && { changes_total: result.total }),
          ...(result.skipped.length > 0 && { skipped: result.skipped.slice(0, LIMITS.changesInUndo) }),
        };
  const { workspace: _workspace, record: _record, ...about } = body;
  const message = createMessage({ type: "undo", ...about, ...outcome }, Date.now(), key);
  await log.append([entryOf(message)], [{ type, key }]);
}

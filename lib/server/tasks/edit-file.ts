import { createMessage, type FileEdited } from "@/lib/protocol/messages";
import { checkpointsOf, closeCheckpoint, deleteOpenCheckpoint } from "@/lib/store/checkpoints";
import type { DirectiveOf } from "@/lib/store/directives/directive";
import { entryOf } from "@/lib/trace/entries";
import type { CheckpointStore } from "../checkpoints/store";
import type { Services } from "../services";
import type { Held } from "./held";

/** Writes a person's edit under the lease, so after a crash the file, its checkpoint and the log still agree. */
export async function editFile(
  { services: { db }, checkpoints: { threads } }: { services: Services; checkpoints: CheckpointStore },
  { rootId, log, leaseEnded, retrying }: Held,
  { type, key, body: { by, task_id: taskId, workspace: root, record } }: DirectiveOf<"edit">,
): Promise<void> {
  const row = { root_id: rootId, id: key };
  const { result } = await threads.run("apply", { root, record }, leaseEnded);
  let effects: Omit<FileEdited, "type" | "by" | "edit_id">;
  if ("error" in result || result.skipped.length > 0) {
    await retrying(() => deleteOpenCheckpoint(db, row));
    effects =
      "error" in result
        ? { changes: [], code: "restore_failed", error: result.error }
        : { changes: [], code: "file_changed", error: "The file changed just now, so nothing was written." };
  } else {
    await retrying(() => closeCheckpoint(db, row, undefined));
    const checkpoints = await retrying(() => checkpointsOf(db, rootId, taskId));
    const total = await threads.run("total", { root, checkpoints, taskId }, leaseEnded);
    effects = { changes: result.changes, task_changes: total.result };
  }
  const message = createMessage({ type, by, edit_id: key, ...effects }, Date.now(), key);
  await log.append([entryOf(message)], [{ type, key }]);
}

import type { Db } from "@/db/connection";
import type { CallChanges } from "@/lib/protocol/messages";
import { type CheckpointRow, deleteOpenCheckpoint, updateOpenCheckpoint } from "@/lib/store/checkpoints";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { CheckpointStore } from "./store";

/** How often an open checkpoint notes that its server is alive. */
export const ALIVE_EVERY_MS = 1000;

/** Closes the checkpoints that a crash left open, and returns what their calls changed. */
export async function closeLeftOpen(
  db: Db,
  store: CheckpointStore,
  rows: CheckpointRow[],
  { root, hidden }: Workspace,
): Promise<CallChanges> {
  const summaries: CallChanges[] = [];
  for (const row of rows) {
    if (!row.tree) {
      // An undo that was given up. Whatever it did shows when it is tried again.
      await deleteOpenCheckpoint(db, row);
      continue;
    }
    const diedAt = row.ended_at.getTime() + 3 * ALIVE_EVERY_MS;
    const scope = {
      root,
      hidden,
      path: row.path ?? undefined,
      capBytes: store.capBytes,
      tree: row.tree,
      diedAt,
    };
    const record = await store.save(
      () => store.threads.run("saveAfter", scope),
      (tx, found) =>
        updateOpenCheckpoint(tx, row, { record: found, is_open: false, ...(row.path && { tree: null }) }),
    );
    summaries.push(
      (await store.threads.run("summarise", { root, record, withDiff: row.kind === "file" })).result,
    );
  }
  return summaries[0] ?? { changes: [] };
}

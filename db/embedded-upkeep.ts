import type { Sql } from "postgres";
import type { Connection } from "./connection";

// PGlite has no background processes, so it neither vacuums nor checkpoints unless it is told to.

/** A checkpoint syncs every changed file and holds up all commits meanwhile, so it waits longer while tasks run. */
const CHECKPOINT_AFTER_BYTES = { idle: 8 * 2 ** 20, busy: 64 * 2 ** 20 };

export async function vacuum({ sql, slice }: Connection): Promise<void> {
  for (const table of [
    "partials",
    "logs",
    "instances",
    "directives",
    "tasks",
    "sessions",
    "entries",
    "search_texts",
    "blob_parts",
  ])
    await slice(async () => sql.unsafe(`vacuum ${table}`));
}

/** Frees the WAL files for reuse, and shortens the recovery after a crash. */
export async function checkpointIfDue(sql: Sql): Promise<void> {
  const { idle, busy } = CHECKPOINT_AFTER_BYTES;
  const due = await sql`
    select from pg_control_checkpoint() where pg_current_wal_lsn() - redo_lsn
      >= case when exists (select from logs where state <> 'idle') then ${busy}::int else ${idle}::int end`;
  if (due.count > 0) await sql`checkpoint`;
}

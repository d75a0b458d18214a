import { sql } from "drizzle-orm";
import type { Db } from "@/db/connection";

type IndexedType = "session_meta" | "request_begin" | "request_end" | "compaction_end";

/** The position of a session's last message of a type, by one look into an index. */
export async function lastPositionOf(
  db: Db,
  sessionId: string,
  type: IndexedType,
  { before = Number.MAX_SAFE_INTEGER, completed }: { before?: number; completed?: true } = {},
): Promise<number | undefined> {
  // The type is spelled out, because a partial index can't be matched against a parameter.
  const [row] = await db.execute<{ seq: string }>(sql`
    select seq from entries
    where session_id = ${sessionId} and type = ${sql.raw(`'${type}'`)} and seq < ${before}
      ${sql.raw(completed ? "and status = 'completed'" : "")}
    order by seq desc limit 1`);
  return row && Number(row.seq);
}

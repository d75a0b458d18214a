import { type SQL, sql } from "drizzle-orm";

type IndexedType = "session_meta" | "request_begin" | "request_end" | "compaction_end";

/** A subquery for the position of a session's last message of a type, which takes one look into an index. */
export function lastPosition(
  sessionId: SQL,
  type: IndexedType,
  { before, completed }: { before?: SQL; completed?: true },
): SQL {
  // The type is spelled out, because a partial index can't be matched against a parameter.
  return sql`(
    select seq from entries where session_id = ${sessionId} and type = ${sql.raw(`'${type}'`)}
      ${before && sql`and seq < ${before}`} ${completed && sql`and status = 'completed'`}
    order by seq desc limit 1)`;
}

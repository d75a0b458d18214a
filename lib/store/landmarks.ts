import { and, desc, eq, lt, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries } from "@/db/schema";

type Landmark = "session_meta" | "request_begin" | "request_end" | "compaction_end";

/** The position of a session's last message of a type, by one look into an index. */
export async function lastLandmark(
  db: Db,
  sessionId: string,
  type: Landmark,
  { before, completed }: { before?: number; completed?: true } = {},
): Promise<number | undefined> {
  const [row] = await db
    .select({ seq: entries.seq })
    .from(entries)
    .where(
      and(
        eq(entries.session_id, sessionId),
        // Spelled out, because a partial index can't be matched against a parameter.
        sql.raw(`type = '${type}'`),
        before === undefined ? undefined : lt(entries.seq, before),
        completed && eq(entries.status, "completed"),
      ),
    )
    .orderBy(desc(entries.seq))
    .limit(1);
  return row?.seq;
}

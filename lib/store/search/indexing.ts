import { and, sql } from "drizzle-orm";
import type { Connection, Db } from "@/db/connection";
import { logs } from "@/db/schema";
import { nextSlice } from "@/db/slices";
import { foldForSearch } from "@/lib/common/search-terms";
import type { OmniMessage } from "@/lib/protocol/messages";
import { isSeenByReader, type Reader, SESSION_OF_LOG } from "../sessions/readers";
import { gramsOf } from "./grams";
import { SEARCHED_TYPES, searchableOf } from "./searchable";

// The index follows the logs instead of being written with them, so that no commit waits for it.
// Every start and end of a task raises a log's epoch, which is how a log that is behind is found.

const LOGS_AT_ONCE = 200;
/** Putting grams into the index is the slow part of a slice. */
const GRAMS_AT_ONCE = 10_000;

type Behind = Pick<typeof logs.$inferSelect, "root_id" | "head" | "epoch" | "state" | "indexed_through"> & {
  user_id: string;
};

/** Logs that have entries which the index hasn't seen, those prompted last first: all that a reader sees, or else everyone's idle ones. */
export function logsBehind(db: Db, reader?: Reader): Promise<Behind[]> {
  const { root_id, head, epoch, state, indexed_through } = logs;
  const isDue = reader
    ? sql`(state = 'idle' or head > indexed_through) and ${isSeenByReader(reader)}`
    : sql`state = 'idle'`;
  return db
    .select({ root_id, head, epoch, state, indexed_through, user_id: sql<string>`sessions.user_id` })
    .from(logs)
    .crossJoin(SESSION_OF_LOG)
    .where(and(sql`epoch <> indexed_epoch`, isDue))
    .orderBy(sql`sessions.updated_at desc`)
    .limit(LOGS_AT_ONCE);
}

/** Indexes a log up to its head, unless another instance, a new task or a deletion gets in between. */
export async function indexLog({ db, slice }: Connection, log: Behind): Promise<void> {
  for (let through: number | undefined = log.indexed_through; through !== undefined; ) {
    const after: number = through;
    through = await slice(() => indexSome(db, log, after));
  }
}

/** Returns the position to go on from, if there is more to do. */
async function indexSome(db: Db, log: Behind, after: number): Promise<number | undefined> {
  const { root_id, head, epoch, user_id } = log;
  const page = await db.execute<{ seq: string; body: string }>(
    nextSlice({
      columns: sql`seq, body`,
      from: sql`entries where root_id = ${root_id} and seq > ${after} and seq <= ${head}
        and kind in ('prompt', 'message') and type in ${SEARCHED_TYPES}`,
      order: sql`seq`,
      payload: sql`body`,
    }),
  );
  const rows: object[] = [];
  let through = head;
  let grams = 0;
  for (const { seq, body } of page) {
    if (grams >= GRAMS_AT_ONCE) break;
    through = Number(seq);
    const message: OmniMessage = JSON.parse(body);
    const folded = foldForSearch(searchableOf(message)?.text ?? "");
    if (!folded) continue;
    const row = {
      seq: through,
      said_at: message.timestamp,
      folded,
      grams: gramsOf(folded, user_id, { short: true }),
    };
    grams += row.grams.length;
    rows.push(row);
  }
  const isDone = page.length === 0;
  const accepted = await db.execute(sql`
    with accepted as (
      update logs set indexed_through = ${through},
        indexed_epoch = case when ${isDone && log.state === "idle"} then epoch else indexed_epoch end
      where root_id = ${root_id} and epoch = ${epoch} and indexed_through = ${after}
      returning root_id
    ), written as (
      insert into search_texts (root_id, seq, user_id, said_at, folded, grams)
      select root_id, seq, ${user_id}::uuid, said_at, folded, grams from accepted, json_to_recordset(${JSON.stringify(rows)}::text::json)
        as row(seq bigint, said_at timestamptz, folded text, grams integer[])
    ) select from accepted`);
  return accepted.count > 0 && !isDone ? through : undefined;
}

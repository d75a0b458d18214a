import type { Sql } from "postgres";
import type { Digest } from "@/db/schema";
import type { TaskState } from "@/lib/protocol/events";
import type { Row } from "./rows";

/** The next rows of one log, and its head after them. */
export interface Append {
  rootId: string;
  epoch: number;
  previous: number;
  state: TaskState;
  /** Left out if it is as before. */
  digest?: Digest;
  rows: Row[];
}

const headOf = (append: Append): number => append.previous + append.rows.length;

/**
 * Writes to many logs in one statement, and returns the ids of those that hold their rows now.
 * A log accepts rows only from its current epoch and at its current head, so a former owner
 * can't write, and repeating a statement whose reply was lost stores nothing twice.
 */
export async function commitAppends(sql: Sql, appends: Append[]): Promise<Set<string>> {
  const rows = appends.flatMap((append) => append.rows);
  const partials = rows.filter((row) => row.kind === "partial");
  const whole = rows.filter((row) => row.kind !== "partial");
  const ids = appends.map((append) => append.rootId);

  // JSON holds no line break, so this spares escaping every quote for an array's literal.
  const lines = (texts: string[]) => sql`string_to_array(${texts.join("\n")}, chr(10))`;

  const storeWhole = sql`
    , stored as (
      insert into entries (root_id, seq, session_id, kind, type, status, message_id, tool_call_id,
                           body, search_text, search_grams)
      select * from json_to_recordset(${JSON.stringify(whole)}::text::json) as row(
        root_id uuid, seq bigint, session_id uuid, kind text, type text, status text,
        message_id text, tool_call_id text, body text, search_text text, search_grams integer[])
      where root_id in (select root_id from accepted)
      returning root_id, kind, message_id
    ), delivered as (
      update prompts set status = 'delivered', input = '[]'
      from stored
      where stored.kind = 'prompt' and prompts.root_id = stored.root_id
        and prompts.message_id = stored.message_id
    )`;

  const accepted = await sql<{ root_id: string }[]>`
    with accepted as (
      update logs set head = next.head, state = next.state, digest = coalesce(nullif(next.digest, '')::json, logs.digest)
      from unnest(
        ${ids}::uuid[],
        ${appends.map((append) => append.epoch)}::integer[],
        ${appends.map((append) => append.previous)}::bigint[],
        ${appends.map(headOf)}::bigint[],
        ${appends.map((append) => append.state)}::text[],
        ${lines(appends.map((append) => (append.digest ? JSON.stringify(append.digest) : "")))}
      ) as next(root_id, epoch, previous, head, state, digest)
      where logs.root_id = next.root_id and logs.epoch = next.epoch and logs.head = next.previous
      returning logs.root_id
    ), streamed as (
      insert into partials (root_id, seq, message_id, body)
      select * from unnest(
        ${partials.map((row) => row.root_id)}::uuid[],
        ${partials.map((row) => row.seq)}::bigint[],
        ${partials.map((row) => row.message_id)}::text[],
        ${lines(partials.map((row) => row.body))}
      ) as row(root_id, seq, message_id, body)
      where root_id in (select root_id from accepted)
    ) ${whole.length > 0 ? storeWhole : sql``}
    select root_id from accepted`;

  const stored = new Set(accepted.map((row) => row.root_id));
  for (const append of appends) {
    if (!stored.has(append.rootId) && (await wasStoredBefore(sql, append))) stored.add(append.rootId);
  }
  return stored;
}

async function wasStoredBefore(sql: Sql, append: Append): Promise<boolean> {
  const rows = await sql`
    select 1 from logs
    where root_id = ${append.rootId} and epoch = ${append.epoch} and head = ${headOf(append)}`;
  return rows.length > 0;
}

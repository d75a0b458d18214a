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

// Each parameter is a column with one value on each line, which spares escaping them for an array.
// The values are ids, numbers and JSON, so none holds a line break.
const lines = (parameter: number): string => `string_to_array($${parameter}, chr(10))`;
const column = <T>(items: T[], cell: (item: T) => unknown): string => items.map(cell).join("\n");

const ADVANCE_AND_STREAM = `
  with accepted as (
    update logs set head = next.head, state = next.state, digest = coalesce(nullif(next.digest, '')::json, logs.digest)
    from unnest(
      ${lines(1)}::uuid[], ${lines(2)}::integer[], ${lines(3)}::bigint[], ${lines(4)}::bigint[], ${lines(5)}, ${lines(6)}
    ) as next(root_id, epoch, previous, head, state, digest)
    where logs.root_id = next.root_id and logs.epoch = next.epoch and logs.head = next.previous
    returning logs.root_id
  ), streamed as (
    insert into partials (root_id, seq, message_id, body)
    select * from unnest(${lines(7)}::uuid[], ${lines(8)}::bigint[], ${lines(9)}, ${lines(10)})
      as row(root_id, seq, message_id, body)
    where root_id in (select root_id from accepted)
  )`;

const APPEND_PARTIALS = `${ADVANCE_AND_STREAM} select root_id from accepted`;

const APPEND_ANY = `${ADVANCE_AND_STREAM}, stored as (
    insert into entries (root_id, seq, session_id, kind, type, status, message_id, tool_call_id,
                         body, search_text, search_grams)
    select * from json_to_recordset($11::text::json) as row(
      root_id uuid, seq bigint, session_id uuid, kind text, type text, status text,
      message_id text, tool_call_id text, body text, search_text text, search_grams integer[])
    where root_id in (select root_id from accepted)
    returning root_id, kind, message_id
  ), delivered as (
    update prompts set status = 'delivered', input = '[]'
    from stored
    where stored.kind = 'prompt' and prompts.root_id = stored.root_id and prompts.message_id = stored.message_id
  ) select root_id from accepted`;

/**
 * Writes to many logs in one statement, and returns the ids of those that hold their rows now.
 * A log accepts rows only from its current epoch and at its current head, so a former owner
 * can't write, and repeating a statement whose reply was lost stores nothing twice.
 */
export async function commitAppends(sql: Sql, appends: Append[]): Promise<Set<string>> {
  const partials: Row[] = [];
  const whole: Row[] = [];
  for (const { rows } of appends)
    for (const row of rows) (row.kind === "partial" ? partials : whole).push(row);

  const values = [
    column(appends, (append) => append.rootId),
    column(appends, (append) => append.epoch),
    column(appends, (append) => append.previous),
    column(appends, headOf),
    column(appends, (append) => append.state),
    column(appends, (append) => (append.digest ? JSON.stringify(append.digest) : "")),
    column(partials, (row) => row.root_id),
    column(partials, (row) => row.seq),
    column(partials, (row) => row.message_id),
    column(partials, (row) => row.body),
  ];
  if (whole.length > 0) values.push(JSON.stringify(whole));
  const statement = whole.length > 0 ? APPEND_ANY : APPEND_PARTIALS;
  const accepted = await sql.unsafe<{ root_id: string }[]>(statement, values, { prepare: true });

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

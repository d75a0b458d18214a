import { and, eq, gte, inArray, notInArray, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { entries, logs, partials } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { FileEdited, FilesReversed, FilesTransferred } from "@/lib/protocol/messages";
import { kindsSeenBy } from "@/lib/trace/entries";
import type { Lease } from "../instances/leases";
import type { StoredEntry } from "./rows";

const PAGE_ROWS = 500;
const PAGE_BYTES = 256 * 1024;

export const STORED_ENTRY = { seq: entries.seq, kind: entries.kind, body: entries.body };

/** Runs reads that must all see the log at one moment. */
export function inSnapshot<T>(db: Db, read: (tx: Db) => Promise<T>): Promise<T> {
  return db.transaction(read, { isolationLevel: "repeatable read", accessMode: "read only" });
}

const logWithId = prepared((db) =>
  db
    .select()
    .from(logs)
    .where(eq(logs.root_id, sql.placeholder("rootId"))),
);

export async function readHead(db: Db, rootId: string): Promise<Lease> {
  const [log] = await logWithId(db).execute({ rootId });
  if (!log) throw notFound("session");
  return log;
}

export async function readHeads(db: Db, rootIds: string[]): Promise<Map<string, number>> {
  const rows = await db
    .select({ id: logs.root_id, head: logs.head })
    .from(logs)
    .where(sql`${logs.root_id} = any(string_to_array(${rootIds.join()}, ',')::uuid[])`);
  return new Map(rows.map((row) => [row.id, row.head]));
}

export async function entriesAt(db: Db, rootId: string, seqs: number[]): Promise<StoredEntry[]> {
  if (seqs.length === 0) return [];
  return db
    .select(STORED_ENTRY)
    .from(entries)
    .where(and(eq(entries.root_id, rootId), inArray(entries.seq, seqs)))
    .orderBy(entries.seq);
}

/** Which of a call's three messages are stored. */
export async function stagesOfCall(db: Db, rootId: string, toolCallId: string): Promise<string[]> {
  const rows = await db
    .select({ type: entries.type })
    .from(entries)
    .where(
      and(
        eq(entries.root_id, rootId),
        eq(entries.tool_call_id, toolCallId),
        inArray(entries.type, ["tool_call", "approval_decision", "tool_call_output"]),
      ),
    );
  return rows.map(({ type }) => type);
}

/** The message that says how an undo, a redo, an edit or a transfer ended. */
export async function readEnding<Ending extends FilesReversed | FileEdited | FilesTransferred>(
  db: Db,
  rootId: string,
  { id, after }: { id: string; after: number },
): Promise<Ending | undefined> {
  const [row] = await db
    .select(STORED_ENTRY)
    .from(entries)
    .where(and(eq(entries.root_id, rootId), gte(entries.seq, after), eq(entries.message_id, id)));
  return row && JSON.parse(row.body).payload;
}

async function openPartials(db: Db, log: Lease): Promise<{ seq: number; body: string }[]> {
  const from = log.digest.open_from;
  if (from === null) return [];
  const closed = db
    .select({ id: entries.message_id })
    .from(entries)
    .where(and(eq(entries.root_id, log.root_id), gte(entries.seq, from), sql`message_id is not null`));
  return db
    .select({ seq: partials.seq, body: partials.body })
    .from(partials)
    .where(
      and(
        eq(partials.root_id, log.root_id),
        gte(partials.seq, from),
        notInArray(partials.message_id, closed),
      ),
    )
    .orderBy(partials.seq);
}

export interface OpenEnds {
  approvals: StoredEntry[];
  partials: { seq: number; body: string }[];
}

export async function openEnds(db: Db, log: Lease): Promise<OpenEnds> {
  return {
    approvals: await entriesAt(db, log.root_id, log.digest.approvals),
    partials: await openPartials(db, log),
  };
}

/**
 * The next entries after a position, a bounded amount at a time. `undefined` if the log is gone,
 * or if partials after that position were pruned.
 */
export async function readAfter(
  db: Db,
  rootId: string,
  after: number,
): Promise<{ head: number; rows: StoredEntry[] } | undefined> {
  const rows = await db.execute<{
    head: string;
    seq: string | null;
    kind: StoredEntry["kind"];
    body: string;
  }>(sql`
    select logs.head, page.seq, page.kind, page.body
    from logs left join lateral (
      select * from (
        select *, sum(octet_length(body)) over (order by seq) - octet_length(body) as bytes_before
        from (
          (select seq, kind, body from entries
           where root_id = ${rootId} and seq > ${after} order by seq limit ${PAGE_ROWS})
          union all
          (select seq, 'partial', body from partials
           where root_id = ${rootId} and seq > ${after} order by seq limit ${PAGE_ROWS})
          order by seq limit ${PAGE_ROWS}
        ) as merged
      ) as sized where bytes_before < ${PAGE_BYTES}
    ) as page on true
    where logs.root_id = ${rootId} and logs.pruned_through <= ${after}
    order by page.seq`);
  if (!rows[0]) return undefined;
  return {
    head: Number(rows[0].head),
    rows: rows.flatMap(({ seq, kind, body }) => (seq === null ? [] : { seq: Number(seq), kind, body })),
  };
}

/** Whether the gap after a position is still whole, and at most `maxEvents` long. */
export async function canReplay(db: Db, log: Lease, after: number, maxEvents: number): Promise<boolean> {
  if (after > log.head || after < log.pruned_through) return false;
  const excess = log.head - after - maxEvents;
  if (excess <= 0) return true;
  // Positions are dense, so the gap is short enough only if that many of them were never streamed.
  const unstreamed = and(
    eq(entries.root_id, log.root_id),
    sql`seq > ${after} and seq <= ${log.head}`,
    notInArray(entries.kind, kindsSeenBy("stream")),
  );
  return excess <= maxEvents && (await db.$count(entries, unstreamed)) >= excess;
}

/** A call's id with those of its subagent's calls, at any depth. Empty if the log has no such call. */
export async function callsWithin(db: Db, rootId: string, toolCallId: string): Promise<string[]> {
  const rows = await db
    .select({
      id: entries.tool_call_id,
      sessionId: entries.session_id,
      // Only a pointer's body is read, and that is small.
      pointer: sql<string | null>`case when type = 'subagent' then body end`,
    })
    .from(entries)
    .where(and(eq(entries.root_id, rootId), inArray(entries.type, ["tool_call", "subagent"])))
    .orderBy(entries.seq);
  const calls = new Set<string>();
  const children = new Set<string>();
  for (const { id, sessionId, pointer } of rows) {
    const started: { session_id: string; tool_call_id: string } | null =
      pointer && JSON.parse(pointer).payload;
    if (started && calls.has(started.tool_call_id)) children.add(started.session_id);
    if (!started && id && (id === toolCallId || children.has(sessionId))) calls.add(id);
  }
  return [...calls];
}

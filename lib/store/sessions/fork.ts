import { and, desc, eq, gt, inArray, lt, lte, or, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, logs } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import { type OmniMessage, PAUSES } from "@/lib/protocol/messages";
import { addToTotals, NO_TOTALS } from "@/lib/protocol/usage";
import { kindsSeenBy } from "@/lib/trace/entries";
import { readHead, STORED_ENTRY } from "../log/read";
import { rowOf } from "../log/rows";
import { insertSession, readSession } from "./sessions";

const PAGE_ROWS = 500;

export function attachmentUrl(rootId: string, attachmentId: string): string {
  return `/api/sessions/${rootId}/attachments/${attachmentId}`;
}

/** Copies a log up to a root message into a new, idle session, and returns its id. */
export function forkSession(db: Db, sourceId: string, beforeId: string | undefined): Promise<string> {
  const copy = async (tx: Db): Promise<string> => {
    const {
      state: _state,
      digest: _digest,
      created_at: _created,
      updated_at: _updated,
      ...source
    } = await readSession(tx, sourceId);
    const end = await cutPoint(tx, sourceId, beforeId);
    const id = crypto.randomUUID();
    await insertSession(tx, { ...source, id, pinned: false, forked_from: sourceId });
    await copyEntries(tx, sourceId, id, end);
    return id;
  };
  return db.transaction(copy, { isolationLevel: "repeatable read" });
}

/** A cut inside a turn moves back to the turn's start, so that no call is copied without its output. */
async function cutPoint(db: Db, rootId: string, beforeId: string | undefined): Promise<number> {
  const log = await readHead(db, rootId);
  const own = and(eq(entries.root_id, rootId), eq(entries.session_id, rootId));
  let position = log.head;
  if (beforeId !== undefined) {
    const [row] = await db
      .select({ seq: entries.seq })
      .from(entries)
      .where(and(own, eq(entries.message_id, beforeId)));
    if (!row) throw notFound("root message in this session");
    position = row.seq;
  } else if (log.state === "idle") return log.head + 1;

  const betweenTurns = or(
    inArray(entries.kind, ["prompt", "meta"]),
    inArray(entries.type, ["request_begin", "compaction_begin", "abort"]),
    // Inside a JSON string, these quotes would be escaped.
    ...PAUSES.map((pause) => sql`(type = 'text' and strpos(body, ${`"notice":"${pause}"`}) > 0)`),
  );
  const [boundary] = await db
    .select({ seq: entries.seq })
    .from(entries)
    .where(and(own, lte(entries.seq, position), betweenTurns))
    .orderBy(desc(entries.seq))
    .limit(1);
  return boundary?.seq ?? 0;
}

async function copyEntries(db: Db, sourceId: string, id: string, end: number): Promise<void> {
  const sessionIds = new Map([[sourceId, id]]);
  let head = 0;
  let totals = NO_TOTALS;
  for (let after = 0; ; ) {
    const page = await db
      .select(STORED_ENTRY)
      .from(entries)
      .where(
        and(
          eq(entries.root_id, sourceId),
          gt(entries.seq, after),
          lt(entries.seq, end),
          inArray(entries.kind, kindsSeenBy("trace")),
        ),
      )
      .orderBy(entries.seq)
      .limit(PAGE_ROWS);
    const last = page.at(-1);
    if (!last) break;
    after = last.seq;
    const rows = [];
    for (const { kind, body } of page) {
      if (kind === "event") continue;
      const message = rehomed(JSON.parse(body), sessionIds, id);
      const { payload } = message;
      if (payload.type === "token_usage") totals = addToTotals(totals, payload);
      if (payload.type === "attachment") {
        await db.execute(sql`
          insert into attachments (root_id, id, name, mime_type, data)
          select ${id}, id, name, mime_type, data from attachments
          where root_id = ${sourceId} and id = ${payload.attachment_id}`);
      }
      rows.push(rowOf(id, ++head, { kind, message }));
    }
    await db.insert(entries).values(rows);
  }
  await db
    .update(logs)
    .set({ head, digest: { approvals: [], open_from: null, totals } })
    .where(eq(logs.root_id, id));
}

/** Gives every session that a message names its id in the copy. */
function rehomed(message: OmniMessage, sessionIds: Map<string, string>, rootId: string): OmniMessage {
  const renamed = (old: string): string => {
    const id = sessionIds.get(old) ?? crypto.randomUUID();
    sessionIds.set(old, id);
    return id;
  };
  let { payload } = message;
  if ("session_id" in payload) payload = { ...payload, session_id: renamed(payload.session_id) };
  if (payload.type === "attachment")
    payload = { ...payload, url: attachmentUrl(rootId, payload.attachment_id) };
  return { ...message, payload, ...(message.origin && { origin: message.origin.map(renamed) }) };
}

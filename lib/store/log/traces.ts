import { and, eq, gt, inArray, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { entries } from "@/db/schema";
import type { OmniMessage } from "@/lib/protocol/messages";
import { kindsSeenBy } from "@/lib/trace/entries";
import { lastPositionOf } from "./last-message";
import { entriesAt, readHead, STORED_ENTRY } from "./read";
import type { StoredEntry } from "./rows";

const PAGE_ROWS = 1000;

/** The root whose log holds a session, which may be that root itself. */
export async function rootOf(db: Db, sessionId: string): Promise<string> {
  const [child] = await db
    .select({ root_id: entries.root_id })
    .from(entries)
    .where(and(eq(entries.session_id, sessionId), sql`session_id <> root_id`))
    .limit(1);
  return child?.root_id ?? (await readHead(db, sessionId)).root_id;
}

/** In its own Trace, a session's messages have no origin. */
export function ownMessage({ body }: { body: string }): OmniMessage {
  const { origin: _, ...message }: OmniMessage = JSON.parse(body);
  return message;
}

/** `index` is the condition that leads the plan to the right index. */
const pageStatement = (index: SQL) =>
  prepared((db) =>
    db
      .select(STORED_ENTRY)
      .from(entries)
      .where(
        and(
          index,
          eq(entries.session_id, sql.placeholder("sessionId")),
          gt(entries.seq, sql.placeholder("position")),
          inArray(entries.kind, kindsSeenBy("trace")),
        ),
      )
      .orderBy(entries.seq)
      .limit(PAGE_ROWS),
  );
const pageOfRoot = pageStatement(eq(entries.root_id, sql.placeholder("sessionId")));
const pageOfChild = pageStatement(sql`session_id <> root_id`);

/** A session's Trace after a position, in pages. */
export async function* tracePages(
  db: Db,
  rootId: string,
  sessionId: string,
  after = 0,
): AsyncGenerator<OmniMessage[]> {
  const page = sessionId === rootId ? pageOfRoot(db) : pageOfChild(db);
  for (let position = after; ; ) {
    const rows: StoredEntry[] = await page.execute({ sessionId, position });
    yield rows.map(ownMessage);
    const last = rows[PAGE_ROWS - 1];
    if (!last) return;
    position = last.seq;
  }
}

/**
 * As much of a Trace as the session's state depends on: the last turn that was committed before
 * the last summary, all that follows, and the meta in force there.
 */
export async function readTraceTail(db: Db, rootId: string, sessionId: string): Promise<OmniMessage[]> {
  const summary = await lastPositionOf(db, sessionId, "compaction_end", { completed: true });
  const commit =
    summary && (await lastPositionOf(db, sessionId, "request_end", { before: summary, completed: true }));
  const start = commit && (await lastPositionOf(db, sessionId, "request_begin", { before: commit }));
  const meta = start && (await lastPositionOf(db, sessionId, "session_meta", { before: start }));
  const tail = (await entriesAt(db, rootId, meta ? [meta] : [])).map(ownMessage);
  for await (const page of tracePages(db, rootId, sessionId, start ? start - 1 : 0)) tail.push(...page);
  return tail;
}

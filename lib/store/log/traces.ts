import { and, eq, gt, inArray, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { entries } from "@/db/schema";
import type { OmniMessage, PromptPayload } from "@/lib/protocol/messages";
import { kindsSeenBy } from "@/lib/trace/entries";
import { lastPosition } from "./last-position";
import { STORED_ENTRY } from "./read";
import type { StoredEntry } from "./rows";

const PAGE_ROWS = 1000;

/** The root whose log holds a subagent's session. Any other id comes back as it is. */
export async function rootOf(db: Db, sessionId: string): Promise<string> {
  const [child] = await db
    .select({ root_id: entries.root_id })
    .from(entries)
    .where(and(eq(entries.session_id, sessionId), sql`session_id <> root_id`))
    .limit(1);
  return child?.root_id ?? sessionId;
}

/** In its own Trace, a session's messages have no origin. */
export function ownMessage({ body }: { body: string }): OmniMessage {
  const { origin: _, ...message }: OmniMessage = JSON.parse(body);
  return message;
}

// Each of these conditions leads the plan to the right index.
const OF_ROOT = eq(entries.root_id, sql.placeholder("sessionId"));
const OF_CHILD = sql`session_id <> root_id`;

const IN_TRACE = inArray(entries.kind, kindsSeenBy("trace")).inlineParams();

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
          IN_TRACE,
        ),
      )
      .orderBy(entries.seq)
      .limit(PAGE_ROWS),
  );
const pageOfRoot = pageStatement(OF_ROOT);
const pageOfChild = pageStatement(OF_CHILD);

const tailStatement = (index: SQL) =>
  prepared((db) => {
    const session = sql`${sql.placeholder("sessionId")}`;
    const summary = lastPosition(session, "compaction_end", { completed: true });
    const commit = lastPosition(session, "request_end", { before: summary, completed: true });
    const start = lastPosition(session, "request_begin", { before: commit });
    const meta = lastPosition(session, "session_meta", { before: start });
    const own = (where: SQL) =>
      db
        .select(STORED_ENTRY)
        .from(entries)
        .where(and(index, eq(entries.session_id, session), IN_TRACE, where));
    return own(sql`seq = ${meta}`)
      .unionAll(own(sql`seq >= coalesce(${start}, 0)`).orderBy(entries.seq).limit(PAGE_ROWS))
      .orderBy(entries.seq)
      .limit(PAGE_ROWS);
  });
const tailOfRoot = tailStatement(OF_ROOT);
const tailOfChild = tailStatement(OF_CHILD);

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
  const statement = sessionId === rootId ? tailOfRoot(db) : tailOfChild(db);
  const rows: StoredEntry[] = await statement.execute({ sessionId });
  const tail = rows.map(ownMessage);
  const last = rows[PAGE_ROWS - 1];
  if (last) for await (const page of tracePages(db, rootId, sessionId, last.seq)) tail.push(...page);
  return tail;
}

/** The root's prompt messages with these ids, in the log's order. */
export async function promptsWithIds(db: Db, rootId: string, ids: string[]): Promise<PromptPayload[]> {
  const rows = await db
    .select({ body: entries.body })
    .from(entries)
    .where(and(eq(entries.root_id, rootId), eq(entries.kind, "prompt"), inArray(entries.message_id, ids)))
    .orderBy(entries.seq);
  return rows.map(({ body }) => JSON.parse(body).payload);
}

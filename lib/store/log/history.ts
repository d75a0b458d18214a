import { and, desc, eq, gte, inArray, lt, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries } from "@/db/schema";
import type { History } from "@/lib/protocol/events";
import { kindsSeenBy } from "@/lib/trace/entries";
import { lastPosition } from "./last-position";
import { inSnapshot, openEnds, readHead } from "./read";

export interface PageRequest {
  limit?: number;
  before?: number;
}

/** A page of history as JSON. Stored bodies are spliced in as they are, without parsing. */
export function readHistory(db: Db, rootId: string, { limit, before }: PageRequest): Promise<string> {
  return inSnapshot(db, async (tx) => {
    const log = await readHead(tx, rootId);
    const end = before ?? log.head + 1;
    const start = limit === undefined ? 0 : await pageStart(tx, rootId, end, limit);
    const messages = await tx
      .select({ body: entries.body })
      .from(entries)
      .where(and(shownBefore(rootId, end), gte(entries.seq, start)))
      .orderBy(entries.seq);
    const open = await openEnds(tx, log);
    const rest: Omit<History, "messages" | "partials" | "approvals"> = {
      cursor: log.head,
      state: log.state,
      before: start > 0 ? String(start) : null,
      totals: log.digest.totals,
      todos: log.digest.todos,
    };
    const partials = before === undefined ? open.partials : [];
    const lists = `"messages":${list(messages)},"partials":${list(partials)},"approvals":${list(open.approvals)}`;
    return `{${lists},${JSON.stringify(rest).slice(1)}`;
  });
}

function list(rows: { body: string }[]): string {
  return `[${rows.map((row) => row.body).join(",")}]`;
}

function shownBefore(rootId: string, end: number | SQL): SQL | undefined {
  return and(
    eq(entries.root_id, rootId),
    lt(entries.seq, end),
    inArray(entries.kind, kindsSeenBy("history")),
  );
}

/** A page starts with a root turn, or with the prompts that led to it. 0 is the log's start. */
async function pageStart(db: Db, rootId: string, end: number, limit: number): Promise<number> {
  const newest = async (where: SQL | undefined, skip: number): Promise<number | undefined> => {
    const [row] = await db
      .select({ seq: entries.seq })
      .from(entries)
      .where(where)
      .orderBy(desc(entries.seq))
      .limit(1)
      .offset(skip);
    return row?.seq;
  };
  const oldest = await newest(shownBefore(rootId, end), limit - 1);
  const turn = oldest && lastPosition(sql`${rootId}`, "request_begin", { before: sql`${oldest + 1}` });
  const earlier = turn && (await newest(and(shownBefore(rootId, turn), eq(entries.kind, "message")), 0));
  return earlier ? earlier + 1 : 0;
}

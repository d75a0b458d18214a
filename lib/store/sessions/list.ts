import { and, desc, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, logs, sessions } from "@/db/schema";
import { excerptOf, searchTerms } from "@/lib/common/search-terms";
import type { ApprovalRequest } from "@/lib/protocol/events";
import type { OmniMessage, Text } from "@/lib/protocol/messages";
import type { PendingApproval, SessionInfo } from "@/lib/protocol/resources";
import { entriesAt } from "../log/read";
import { mayHold } from "../search/grams";
import { isAmong, isSeenByReader, ownersSeenBy, type Reader, SESSION_OF_LOG, sharedIds } from "./readers";
import { SESSION_ROW, type SessionRow } from "./sessions";

export interface ListRequest {
  q?: string;
  limit: number;
  before?: Pick<SessionRow, "pinned" | "updated_at" | "id">;
}

export type ListedSession = SessionRow & Pick<SessionInfo, "match">;

const IS_NEWEST_VERSION = sql`(${sessions.family_id} is null or not exists (
  select from sessions as other
  where other.family_id = ${sessions.family_id} and (other.updated_at, other.id) > (${sessions.updated_at}, ${sessions.id})))`;

/** Pinned chats first, then by their last prompt. Only a search shows the versions that weren't prompted last. */
export async function listSessions(
  db: Db,
  reader: Reader,
  { q = "", limit, before }: ListRequest,
): Promise<ListedSession[]> {
  const isOwn = eq(sessions.user_id, reader.userId);
  // A pin holds for the chat's owner alone.
  const isPinned = sql<boolean>`(${sessions.pinned} and ${isOwn})`;
  const order = (pinned: SQL): SQL[] => [desc(pinned), desc(sessions.updated_at), desc(sessions.id)];
  const older = (pinned: SQL): SQL | undefined =>
    before &&
    sql`(${pinned}, ${sessions.updated_at}, ${sessions.id})
        < (${before.pinned}, ${before.updated_at.toISOString()}::timestamptz, ${before.id}::uuid)`;
  const first = (where: SQL | undefined, pinned: SQL, count: number) =>
    db
      .select({ id: sessions.id })
      .from(sessions)
      .where(and(where, older(pinned)))
      .orderBy(...order(pinned))
      .limit(count);
  // One's own chats come from their index in order, so other people's cost nothing.
  const newest = (count: number, ownFilter?: SQL): SQL => sql`${sessions.id} = any(array(
    ${first(and(isOwn, ownFilter), sql`${sessions.pinned}`, count)}
    union all ${first(isAmong(sql`${sessions.id}`, sharedIds(reader)), isPinned, count)}))`;
  const page = (filter: SQL): Promise<SessionRow[]> =>
    db
      .select({ ...SESSION_ROW, pinned: isPinned })
      .from(sessions)
      .innerJoin(logs, eq(logs.root_id, sessions.id))
      .where(and(older(isPinned), filter))
      .orderBy(...order(isPinned))
      .limit(limit);
  const terms = searchTerms(q);
  if (terms.length === 0) return page(newest(limit, IS_NEWEST_VERSION));

  // The index would return every chat for a common word, so the newest chats are tried first.
  const contains = sql.join(
    terms.map((term) => sql`strpos(search_text, ${term}) > 0`),
    sql` and `,
  );
  const recent = db
    .select({ id: sessions.id, search_text: sessions.search_text })
    .from(sessions)
    .where(newest(limit * 3))
    .orderBy(...order(isPinned))
    .limit(limit * 3);
  let found = await page(sql`${sessions.id} = any(array(
    select id from ${recent} as recent
    where ${contains} or (select true from entries where root_id = recent.id and ${contains} limit 1)))`);
  if (found.length < limit) {
    const indexed = sql`${mayHold(sql`search_grams`, terms, ownersSeenBy(reader))} and ${contains}`;
    found = await page(sql`${isSeenByReader(reader)} and ${sessions.id} = any(array(
      select id from sessions where ${indexed} union select root_id from entries where ${indexed}))`);
  }
  return withMatches(db, found, terms, contains);
}

async function withMatches(
  db: Db,
  found: SessionRow[],
  terms: string[],
  contains: SQL,
): Promise<ListedSession[]> {
  if (found.length === 0) return [];
  const hits = await db.execute<{ id: string; body: string }>(sql`
    select sessions.id, hit.body from sessions, lateral (
      select body from ${entries} where root_id = sessions.id and ${contains} order by seq desc limit 1
    ) as hit where ${inArray(
      sessions.id,
      found.map((session) => session.id),
    )}`);
  const bodies = new Map(hits.map((hit) => [hit.id, hit.body]));
  return found.map((session) => {
    const body = bodies.get(session.id);
    if (!body) return session;
    const { id, payload }: OmniMessage<Text> = JSON.parse(body);
    return { ...session, match: { message_id: id, excerpt: excerptOf(payload.text, terms[0] ?? "") } };
  });
}

/** The folders that a person chose for the chats that were prompted last. */
export async function recentWorkspaces(db: Db, userId: string, limit: number): Promise<string[]> {
  const rows = await db.execute<{ workspace: string }>(sql`
    select workspace from (
      select workspace, updated_at from sessions
      where user_id = ${userId} and workspace is not null order by updated_at desc limit 1000
    ) as recent group by workspace order by max(updated_at) desc limit ${limit}`);
  return rows.map(({ workspace }) => workspace);
}

/** Those that the reader may answer. */
export async function pendingApprovals(db: Db, reader: Reader): Promise<PendingApproval[]> {
  const worker = { ...reader, shared: reader.shared.filter(({ access }) => access === "work") };
  const waiting = await db
    .select({ id: logs.root_id, title: sql`sessions.title`.mapWith(sessions.title), digest: logs.digest })
    .from(logs)
    .crossJoin(SESSION_OF_LOG)
    .where(
      sql`${logs.state} <> 'idle' and json_array_length(${logs.digest} -> 'approvals') > 0 and ${isSeenByReader(worker)}`,
    );
  const approvals: PendingApproval[] = [];
  for (const { id, title, digest } of waiting) {
    for (const { body } of await entriesAt(db, id, digest.approvals)) {
      const request: ApprovalRequest = JSON.parse(body);
      approvals.push({ session_id: id, title, request });
    }
  }
  // Oldest first, so that a new one never pushes down a card that is being read.
  return approvals.sort((a, b) => a.request.tool_call.timestamp.localeCompare(b.request.tool_call.timestamp));
}

import { type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { excerptOf } from "@/lib/common/search-terms";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { SessionInfo } from "@/lib/protocol/resources";
import { isAmong, isSeenByReader, ownersSeenBy, type Reader } from "../sessions/readers";
import { holdsAll, mayHold } from "./grams";
import { searchableOf } from "./searchable";

/** How many of a recent chat's last texts are tried before the index is asked. */
const TRIED_TEXTS = 16;

/** The conditions are on `sessions`, and give the order of the list that is searched. */
interface ChatRequest {
  terms: string[];
  limit: number;
  older: SQL;
  order: SQL;
  newest(count: number): SQL;
}

/** `seq` is the newest message that matches. Without one, the title does. */
type Hit = { id: string; seq: string | null };

/** The first of the reader's sessions in which the title, one prompt or one reply holds every term. */
export async function findChats(db: Db, reader: Reader, request: ChatRequest): Promise<Hit[]> {
  const { terms, limit, older, order, newest } = request;
  const owners = ownersSeenBy(reader);
  const inTitle = holdsAll(sql`search_text`, terms);
  const inText = sql`case when ${holdsAll(sql`folded`, terms)} then (
    select type = 'text' and session_id = root_id from entries where root_id = texts.root_id and seq = texts.seq) end`;
  const fromIndex = (only: SQL): Promise<Hit[]> =>
    db.execute<Hit>(sql`
      select sessions.id, hit.seq from (
        select root_id, max(seq) as seq from (
          select root_id, seq from search_texts as texts where ${mayHold(sql`grams`, terms, owners, { short: true })} and ${inText}
          union all select id, null from sessions where ${mayHold(sql`search_grams`, terms, owners)} and ${inTitle}
        ) as found where ${only} group by root_id
      ) as hit, lateral (select id, user_id, pinned, updated_at from sessions where id = hit.root_id limit 1) as sessions
      where ${isSeenByReader(reader)} and ${older} order by ${order} limit ${limit}`);

  // The index would return every chat for a common word, which the ends of the newest chats show sooner.
  const recent = await db.execute<Hit & { in_title: boolean }>(sql`
    select id, ${inTitle} as in_title, (
      select max(seq) from (select root_id, seq, folded from search_texts where root_id = sessions.id order by seq desc limit ${TRIED_TEXTS}) as texts
      where ${inText}) as seq
    from sessions where ${newest(limit * 3)} order by ${order} limit ${limit * 3}`);
  const hits = recent.filter(({ seq, in_title }) => seq !== null || in_title).slice(0, limit);
  const last = hits[limit - 1];
  if (!last) return fromIndex(sql`true`);

  const ahead = recent.slice(0, recent.indexOf(last) + 1);
  const unsure = ahead.flatMap(({ id, seq }) => (seq === null ? id : []));
  const deeper = unsure.length > 0 ? await fromIndex(isAmong(sql`root_id`, unsure)) : [];
  return ahead
    .flatMap((chat) => (chat.seq === null ? deeper.filter(({ id }) => id === chat.id) : chat))
    .slice(0, limit);
}

/** The first of the reader's sessions whose title holds every term. */
export async function findTitles(db: Db, reader: Reader, request: ChatRequest): Promise<Hit[]> {
  const { terms, limit, older, order, newest } = request;
  const among = (candidates: SQL): Promise<Hit[]> =>
    db.execute<Hit>(sql`
      select id, null as seq from sessions
      where ${candidates} and ${holdsAll(sql`search_text`, terms)} order by ${order} limit ${limit}`);
  const recent = await among(newest(limit * 3));
  if (recent.length === limit) return recent;
  return among(sql`id = any(array(select id from sessions where ${mayHold(sql`search_grams`, terms, ownersSeenBy(reader))}))
    and ${isSeenByReader(reader)} and ${older}`);
}

/** By the id of each session that has a matching message. */
export async function matchesOf(
  db: Db,
  hits: Hit[],
  terms: string[],
): Promise<Map<string, SessionInfo["match"]>> {
  const rows = await db.execute<{ id: string; body: string | null }>(sql`
    select id, (select body from entries where root_id = hit.id and seq = hit.seq) as body
    from json_to_recordset(${JSON.stringify(hits)}::text::json) as hit(id uuid, seq bigint)`);
  const matches = new Map<string, SessionInfo["match"]>();
  for (const { id, body } of rows) {
    const message: OmniMessage | null = JSON.parse(body ?? "null");
    const text = message && searchableOf(message)?.text;
    if (text) matches.set(id, { message_id: message.id, excerpt: excerptOf(text, terms[0] ?? "") });
  }
  return matches;
}

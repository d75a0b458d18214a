import { type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { excerptOf, searchTerms } from "@/lib/common/search-terms";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { SearchHit } from "@/lib/protocol/resources";
import { isAmong, ownersSeenBy, type Reader, sharedIds } from "../sessions/readers";
import { holdsAll, mayHold } from "./grams";
import { searchableOf } from "./searchable";

/** How many of the newest messages are tried for each hit that is wanted, before the index is asked. */
const TRIED_PER_HIT = 8;

/** A hit's place in the order of all messages. */
export interface Place {
  timestamp: string;
  session_id: string;
  seq: number;
}

interface FindRequest {
  q: string;
  limit: number;
  before?: Place;
}

/** The messages of the reader's chats that hold every word of `q`, newest first. */
export async function findMessages(
  db: Db,
  reader: Reader,
  { q, limit, before }: FindRequest,
): Promise<(SearchHit & Place)[]> {
  const terms = searchTerms(q);
  if (terms.length === 0) return [];
  const isOlder = before
    ? sql`(said_at, root_id, seq) < (${before.timestamp}::timestamptz, ${before.session_id}::uuid, ${before.seq}::bigint)`
    : sql`true`;
  const newestFirst = sql`order by said_at desc, root_id desc, seq desc`;
  // Candidates are sorted before their text is read, so that no more are read than a page needs.
  const among = (candidates: SQL) =>
    db.execute<{ root_id: string; seq: string; title: string; body: string }>(sql`
      select root_id, seq,
        (select title from sessions where id = hit.root_id) as title,
        (select body from entries where root_id = hit.root_id and seq = hit.seq) as body
      from (
        select root_id, seq, said_at from (${candidates}) as candidate
        where ${holdsAll(sql`folded`, terms)} and (select true from logs where logs.root_id = candidate.root_id)
        ${newestFirst} limit ${limit}
      ) as hit ${newestFirst}`);

  const textsWhere = (where: SQL): SQL =>
    sql`select root_id, seq, said_at, folded from search_texts where ${where} and ${isOlder} ${newestFirst}`;
  const [isOwn, isShared] = [sql`user_id = ${reader.userId}`, isAmong(sql`root_id`, sharedIds(reader))];

  // The index would return most messages for a common word.
  const tried = sql`limit ${limit * TRIED_PER_HIT}`;
  let rows = await among(
    sql`(${textsWhere(isOwn)} ${tried}) union all (${textsWhere(isShared)} ${tried}) ${newestFirst} ${tried}`,
  );
  if (rows.length < limit) {
    const indexed = mayHold(sql`grams`, terms, ownersSeenBy(reader), { short: true });
    rows = await among(sql`${textsWhere(sql`${indexed} and (${isOwn} or ${isShared}) is true`)} offset 0`);
  }

  return rows.flatMap(({ root_id, seq, title, body }) => {
    const message: OmniMessage = JSON.parse(body);
    const found = searchableOf(message);
    if (!found) return [];
    const { id: message_id, timestamp } = message;
    const excerpt = excerptOf(found.text, terms[0] ?? "");
    return { session_id: root_id, message_id, kind: found.kind, excerpt, title, timestamp, seq: Number(seq) };
  });
}

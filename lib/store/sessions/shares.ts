import { and, eq, inArray, lte, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, type LinkSnapshot, sessions, shares, users } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import type { NamedUser } from "@/lib/protocol/messages";
import type { ShareInfo } from "@/lib/protocol/people";
import { isAmong, OWNER_IS_ENABLED } from "./readers";

const NAMED_USER = { id: users.id, name: users.name };

/** Returns its id. Sharing with the same colleague again changes their access. */
export async function saveShare(db: Db, share: Omit<typeof shares.$inferInsert, "id">): Promise<string> {
  const others = and(
    eq(shares.root_id, share.root_id),
    share.user_id ? sql`user_id is distinct from ${share.user_id}` : undefined,
  );
  if ((await db.$count(shares, others)) >= LIMITS.sharesOfChat)
    throw new Refused(409, "too_many_shares", `This chat is at the limit of ${LIMITS.sharesOfChat} shares.`);
  const fresh = { ...share, id: crypto.randomUUID() };
  const [{ id } = fresh] = await db
    .insert(shares)
    .values(fresh)
    .onConflictDoUpdate({ target: [shares.root_id, shares.user_id], set: { access: share.access } })
    .returning({ id: shares.id });
  return id;
}

export async function listShares(db: Db, rootIds: string[]): Promise<Omit<ShareInfo, "url">[]> {
  const { id, root_id, user_id, access, created_at } = shares;
  const rows = await db
    .select({ id, session_id: root_id, user_id, user: NAMED_USER, access, created_at })
    .from(shares)
    .leftJoin(users, eq(users.id, user_id))
    .where(isAmong(sql`${root_id}`, rootIds))
    .orderBy(created_at);
  return rows.map((row) => ({ ...row, created_at: row.created_at.toISOString() }));
}

export async function deleteShare(
  db: Db,
  rootIds: string[],
  id: string,
): Promise<Pick<ShareInfo, "session_id" | "user_id">> {
  const [deleted] = await db
    .delete(shares)
    .where(and(isAmong(sql`${shares.root_id}`, rootIds), eq(shares.id, id)))
    .returning({ session_id: shares.root_id, user_id: shares.user_id });
  if (!deleted) throw notFound("share");
  return deleted;
}

export interface Link extends LinkSnapshot {
  root_id: string;
  owner: NamedUser;
  created_at: Date;
}

export async function readLink(db: Db, hash: string): Promise<Link> {
  const { root_id, snapshot, created_at } = shares;
  const [row] = await db
    .select({ root_id, snapshot, created_at, owner: NAMED_USER })
    .from(shares)
    .innerJoin(sessions, eq(sessions.id, root_id))
    .innerJoin(users, eq(users.id, sessions.user_id))
    .where(and(eq(shares.hash, hash), OWNER_IS_ENABLED));
  if (!row?.snapshot) throw notFound("shared chat");
  return { ...row.snapshot, root_id: row.root_id, owner: row.owner, created_at: row.created_at };
}

/** Whether a message that the link shows has that attachment. */
export async function showsAttachment(db: Db, link: Link, attachmentId: string): Promise<boolean> {
  const found = await db
    .select({ seq: entries.seq })
    .from(entries)
    .where(
      and(
        eq(entries.root_id, link.root_id),
        lte(entries.seq, link.through),
        inArray(entries.type, ["attachment", "tool_call_output"]),
        sql`strpos(body, ${`"attachment_id":"${attachmentId}"`}) > 0`,
      ),
    )
    .limit(1);
  return found.length > 0;
}

/** Whether one of the model's replies has a Markdown picture with that file name. */
export async function showsPicture(db: Db, rootId: string, name: string): Promise<boolean> {
  const replies = await db.execute<{ body: string }>(sql`
    select body from entries where root_id = ${rootId} and type = 'text' and kind <> 'prompt' and strpos(body, '![') > 0`);
  return replies.some(({ body }) => {
    const targets = String(JSON.parse(body).payload.text).matchAll(/!\[[^\]]*\]\(([^)]*)/g);
    return [...targets].some(([, target = ""]) =>
      target.split(/[/<>?#]| "/).some((part) => [name, encodeURI(name)].includes(part)),
    );
  });
}

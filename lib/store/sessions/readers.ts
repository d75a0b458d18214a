import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { sessions, shares } from "@/db/schema";
import type { ChatAccess } from "@/lib/protocol/resources";
import { type StoredWorkspace, WORKSPACE_OF_SESSION } from "./workspaces";

// Who sees which chat. Every list, search, stream and route asks here.

/** For a query on `sessions`: what is shared by someone who is disabled rests with them. */
export const OWNER_IS_ENABLED = sql`not exists (select from users where users.id = sessions.user_id and users.disabled)`;

const accessOf = (userId: unknown): SQL<ChatAccess | null> => sql`
  case when sessions.user_id = ${userId} then 'own' else (
    select access from shares where shares.root_id = sessions.id and shares.user_id = ${userId} and ${OWNER_IS_ENABLED}
  ) end`;

/** `column in (…)`, with one parameter however many ids there are. */
export function isAmong(column: SQL, ids: string[]): SQL {
  return sql`${column} = any(string_to_array(${ids.join()}, ',')::uuid[])`;
}

export interface VisibleChat extends Pick<typeof sessions.$inferSelect, "id" | "chat_id" | "user_id"> {
  workspace: StoredWorkspace;
  access: ChatAccess;
}

const chatWithId = prepared((db) => {
  const { id, chat_id, user_id } = sessions;
  return db
    .select({
      id,
      chat_id,
      user_id,
      workspace: WORKSPACE_OF_SESSION,
      access: accessOf(sql.placeholder("userId")),
    })
    .from(sessions)
    .where(eq(id, sql.placeholder("rootId")));
});

export async function visibleChat(db: Db, userId: string, rootId: string): Promise<VisibleChat | undefined> {
  const [row] = await chatWithId(db).execute({ userId, rootId });
  return row?.access ? { ...row, access: row.access } : undefined;
}

/** The ids of the sessions that exist, but that this person may not see. */
export async function hiddenAmong(db: Db, userId: string, rootIds: string[]): Promise<string[]> {
  if (rootIds.length === 0) return [];
  const rows = await db
    .select({ id: sessions.id })
    .from(sessions)
    .where(and(isAmong(sql`sessions.id`, rootIds), sql`${accessOf(userId)} is null`));
  return rows.map(({ id }) => id);
}

/** A person, with the chats of others that they see. */
export interface Reader {
  userId: string;
  shared: Pick<VisibleChat, "id" | "user_id" | "access">[];
}

export async function readerOf(db: Db, userId: string): Promise<Reader> {
  const shared = await db
    .select({ id: sessions.id, user_id: sessions.user_id, access: shares.access })
    .from(shares)
    .innerJoin(sessions, eq(sessions.id, shares.root_id))
    .where(and(eq(shares.user_id, userId), OWNER_IS_ENABLED));
  return { userId, shared };
}

export function sharedIds({ shared }: Reader): string[] {
  return shared.map(({ id }) => id);
}

/** Everyone whose chats the reader sees some of. */
export function ownersSeenBy({ userId, shared }: Reader): string[] {
  return [...new Set([userId, ...shared.map(({ user_id }) => user_id)])];
}

/** For a query on `sessions` that finds few rows by other means. `is true` keeps the plan from starting with all of a person's chats. */
export function isSeenByReader(reader: Reader): SQL {
  return sql`(sessions.user_id = ${reader.userId} or ${isAmong(sql`sessions.id`, sharedIds(reader))}) is true`;
}

/** For a query on `logs`, to join laterally. Its limit keeps a plan without statistics from going through all chats. */
export const SESSION_OF_LOG = sql`lateral (
  select id, user_id, title, updated_at from sessions where id = logs.root_id limit 1) as sessions`;

const audiences = prepared((db) => {
  const isAsked = sql`sessions.id = any(string_to_array(${sql.placeholder("ids")}, ',')::uuid[])`;
  return db
    .select({ id: sessions.id, user_id: shares.user_id })
    .from(shares)
    .innerJoin(sessions, eq(sessions.id, shares.root_id))
    .where(and(isAsked, isNotNull(shares.user_id), OWNER_IS_ENABLED))
    .unionAll(db.select({ id: sessions.id, user_id: sessions.user_id }).from(sessions).where(isAsked));
});

/** Each of the chats with each person who sees it. */
export function audiencesOf(db: Db, rootIds: string[]): Promise<{ id: string; user_id: string | null }[]> {
  return audiences(db).execute({ ids: rootIds.join() });
}

import { and, eq, getTableColumns, or, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { attachments, type Digest, entries, logs, partials, sessions } from "@/db/schema";
import { foldForSearch, storable } from "@/lib/common/search-terms";
import { notFound } from "@/lib/protocol/errors";
import type { TaskState } from "@/lib/protocol/events";
import { NO_TOTALS } from "@/lib/protocol/usage";
import { lockLog } from "../instances/leases";
import { gramsOf } from "../log/search-grams";

type Columns = typeof sessions.$inferSelect;

export type SessionRow = Omit<Columns, "search_text" | "search_grams"> & { state: TaskState; digest: Digest };

export type NewSession = Omit<typeof sessions.$inferInsert, "search_text" | "search_grams">;

export type SessionChanges = Partial<
  Pick<Columns, "title" | "approval_mode" | "provider" | "model_id" | "effort" | "pinned" | "max_turns">
>;

const { search_text: _text, search_grams: _grams, ...ownColumns } = getTableColumns(sessions);
export const SESSION_ROW = { ...ownColumns, state: logs.state, digest: logs.digest };

function titleColumns(title: string): Pick<Columns, "title" | "search_text" | "search_grams"> {
  const search_text = foldForSearch(title);
  return { title: storable(title), search_text, search_grams: gramsOf(search_text) };
}

export function insertSession(db: Db, session: NewSession): Promise<void> {
  return db.transaction(async (tx) => {
    await tx.insert(sessions).values({ ...session, ...titleColumns(session.title) });
    const digest = { approvals: [], open_from: null, totals: NO_TOTALS };
    await tx.insert(logs).values({ root_id: session.id, head: 0, state: "idle", digest });
  });
}

const sessionWithId = prepared((db) =>
  db
    .select(SESSION_ROW)
    .from(sessions)
    .innerJoin(logs, eq(logs.root_id, sessions.id))
    .where(eq(sessions.id, sql.placeholder("id"))),
);

export async function readSession(db: Db, id: string): Promise<SessionRow> {
  const [row] = await sessionWithId(db).execute({ id });
  if (!row) throw notFound("session");
  return row;
}

export async function updateSession(db: Db, id: string, changes: SessionChanges): Promise<void> {
  const title =
    changes.title === undefined ? {} : { ...titleColumns(changes.title), title_source: "user" as const };
  if (Object.keys(changes).length === 0) return;
  await db
    .update(sessions)
    .set({ ...changes, ...title })
    .where(eq(sessions.id, id));
}

/** Sets a title that Weft came up with, unless a better source has named the chat meanwhile. */
export async function retitle(
  db: Db,
  id: string,
  title: string,
  { from, to }: Record<"from" | "to", Columns["title_source"]>,
): Promise<void> {
  await db
    .update(sessions)
    .set({ ...titleColumns(title), title_source: to })
    .where(and(eq(sessions.id, id), eq(sessions.title_source, from)));
}

export function deleteSession(db: Db, id: string): Promise<void> {
  return db.transaction(async (tx) => {
    await lockLog(tx, id);
    await tx.delete(entries).where(eq(entries.root_id, id));
    await tx.delete(partials).where(eq(partials.root_id, id));
    await tx.delete(sessions).where(eq(sessions.id, id));
  });
}

/** Whether any chat works in a session's folder: as its fork, or because a person chose it. */
export async function isWorkspaceInUse(db: Db, { workspace, workspace_id }: SessionRow): Promise<boolean> {
  const same = workspace
    ? eq(sessions.workspace, workspace)
    : or(eq(sessions.workspace_id, workspace_id), sql`strpos(${sessions.workspace}, ${workspace_id}) > 0`);
  return (await db.$count(sessions, same)) > 0;
}

export async function readAttachment(
  db: Db,
  rootId: string,
  id: string,
): Promise<typeof attachments.$inferSelect> {
  const [row] = await db
    .select()
    .from(attachments)
    .where(and(eq(attachments.root_id, rootId), eq(attachments.id, id)));
  if (!row) throw notFound("attachment");
  return row;
}

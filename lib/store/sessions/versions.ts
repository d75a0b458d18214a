import { and, desc, eq, gt, lt, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, sessions } from "@/db/schema";
import type { VersionedPrompt } from "@/lib/protocol/resources";
import type { SessionRow } from "./sessions";

// A version is a fork that shares its original's row in lists. Forks keep message ids, so the last
// prompt message that two versions share names the place where they part.

type Version = Pick<SessionRow, "id" | "forked_from" | "version_after">;

const promptsOf = (rootId: string): SQL | undefined =>
  and(eq(entries.root_id, rootId), eq(entries.kind, "prompt"));

/** The columns that make a copy of a log up to `end` a version of it. */
export async function joinFamily(
  db: Db,
  sourceId: string,
  end: number,
): Promise<Pick<SessionRow, "family_id" | "version_after">> {
  const [source] = await db
    .update(sessions)
    .set({ family_id: sql`coalesce(family_id, id)` })
    .where(eq(sessions.id, sourceId))
    .returning({ family_id: sessions.family_id });
  const [shared] = await db
    .select({ id: entries.message_id })
    .from(entries)
    .where(and(promptsOf(sourceId), lt(entries.seq, end)))
    .orderBy(desc(entries.seq))
    .limit(1);
  return { family_id: source?.family_id ?? sourceId, version_after: shared?.id ?? "" };
}

/** All versions of a chat, oldest first. */
export async function familyOf(db: Db, session: SessionRow): Promise<Version[]> {
  if (!session.family_id) return [session];
  const { id, forked_from, version_after } = sessions;
  return db
    .select({ id, forked_from, version_after })
    .from(sessions)
    .where(eq(sessions.family_id, session.family_id))
    .orderBy(sessions.created_at);
}

export async function versionedPrompts(db: Db, session: SessionRow): Promise<VersionedPrompt[]> {
  const family = await familyOf(db, session);
  const lineage: Version[] = [];
  for (let next: Version | undefined = session; next; ) {
    const { forked_from }: Version = next;
    lineage.push(next);
    next = family.find(({ id }) => id === forked_from);
  }

  const prompts: VersionedPrompt[] = [];
  for (const place of new Set(family.flatMap(({ version_after }) => version_after ?? []))) {
    const message_id = await promptAfter(db, session.id, place);
    const forks = family.filter(({ version_after }) => version_after === place);
    const session_ids = [forks[0]?.forked_from ?? session.id, ...forks.map(({ id }) => id)];
    // This chat stands for the version that it goes on from.
    const own = lineage.find(({ version_after }) => version_after === place);
    if (message_id)
      prompts.push({
        message_id,
        session_ids: session_ids.with(own ? session_ids.indexOf(own.id) : 0, session.id),
      });
  }
  return prompts;
}

async function promptAfter(db: Db, rootId: string, place: string): Promise<string | null | undefined> {
  const start = db
    .select({ seq: entries.seq })
    .from(entries)
    .where(and(promptsOf(rootId), eq(entries.message_id, place)));
  const [next] = await db
    .select({ id: entries.message_id })
    .from(entries)
    .where(and(promptsOf(rootId), place ? gt(entries.seq, start) : undefined))
    .orderBy(entries.seq)
    .limit(1);
  return next?.id;
}

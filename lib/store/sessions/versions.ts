import { and, desc, eq, gt, lt, type SQL } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, sessions } from "@/db/schema";
import type { VersionedPrompt } from "@/lib/protocol/resources";
import type { SessionRow } from "./sessions";

// A version is a fork that shares its original's row in lists. Forks keep message ids, so the last
// prompt message that two versions share names the place where they part.

type Version = Pick<SessionRow, "id" | "forked_from" | "version_after">;

const promptsOf = (rootId: string): SQL | undefined =>
  and(eq(entries.root_id, rootId), eq(entries.kind, "prompt"));

/** Where a copy of a log up to `end` parts from it. */
export async function placeOfVersion(db: Db, sourceId: string, end: number): Promise<string> {
  const [shared] = await db
    .select({ id: entries.message_id })
    .from(entries)
    .where(and(promptsOf(sourceId), lt(entries.seq, end)))
    .orderBy(desc(entries.seq))
    .limit(1);
  return shared?.id ?? "";
}

/** All versions of a chat, oldest first. */
export async function versionsOf(db: Db, chatId: string): Promise<Version[]> {
  const { id, forked_from, version_after } = sessions;
  return db
    .select({ id, forked_from, version_after })
    .from(sessions)
    .where(eq(sessions.chat_id, chatId))
    .orderBy(sessions.created_at);
}

export async function versionedPrompts(db: Db, session: SessionRow): Promise<VersionedPrompt[]> {
  const versions = await versionsOf(db, session.chat_id);
  const lineage: Version[] = [];
  for (let next: Version | undefined = session; next; ) {
    const { forked_from }: Version = next;
    lineage.push(next);
    next = versions.find(({ id }) => id === forked_from);
  }

  const prompts: VersionedPrompt[] = [];
  for (const place of new Set(versions.flatMap(({ version_after }) => version_after ?? []))) {
    const message_id = await promptAfter(db, session.id, place);
    const forks = versions.filter(({ version_after }) => version_after === place);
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

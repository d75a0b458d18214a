import { eq, lte, sql } from "drizzle-orm";
import type { Connection } from "@/db/connection";
import { looseLogs } from "@/db/schema";

const ROWS_AT_ONCE = 200;

/** Deletes what no chat has any more: loose logs, and the contents of attachments. Returns how many went. */
export async function sweep({ db, slice }: Connection): Promise<number> {
  const loose = await db.select().from(looseLogs).where(lte(looseLogs.expires_at, sql`now()`));
  for (const { root_id } of loose) {
    for (const table of [sql`entries`, sql`partials`, sql`search_texts`]) {
      const deleteSome = sql`
        delete from ${table} where root_id = ${root_id}
          and seq = any(array(select seq from ${table} where root_id = ${root_id} order by seq limit ${ROWS_AT_ONCE}))`;
      while ((await slice(async () => db.execute(deleteSome))).count > 0);
    }
    await db.delete(looseLogs).where(eq(looseLogs.root_id, root_id));
  }

  const isUnused = sql`reserved_until <= now() and not exists (select from attachments where hash = blobs.hash)`;
  const unused = await db.execute<{ hash: string }>(sql`select hash from blobs where ${isUnused}`);
  for (const { hash } of unused)
    await slice(async () => db.execute(sql`delete from blobs where hash = ${hash} and ${isUnused}`));
  return loose.length + unused.length;
}

import { sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { installation } from "@/db/schema";

export type Installation = typeof installation.$inferSelect;

/** The first instance to get here decides the installation's id and its secret. */
export async function ensureInstallation(db: Db, secret_check: string): Promise<Installation> {
  await db.insert(installation).values({ id: crypto.randomUUID(), secret_check }).onConflictDoNothing();
  const [row] = await db.select().from(installation);
  if (!row) throw new Error("The installation's row is missing.");
  return row;
}

/** Every stored key, header and MCP setting as it is sealed, with the name of its provider or server. */
export async function sealedValues(db: Db): Promise<{ name: string; sealed: string }[]> {
  return db.execute<{ name: string; sealed: string }>(sql`
    select * from (
      select name, unnest(array[sealed_key, sealed_headers]) as sealed from providers
      union all select name, sealed_config from mcp_servers
      union all select 'web search', value::json ->> 'sealed_key' from settings where key = 'web_search'
    ) as stored where sealed is not null`);
}

/** Makes another secret the installation's, once after a restore. `alone` spares the look for running instances. */
export async function adoptSecret(
  db: Db,
  secret_check: string,
  { alone }: { alone: boolean },
): Promise<boolean> {
  const adopted = await db
    .update(installation)
    .set({ secret_check, awaits_secret: false })
    .where(sql`awaits_secret and (${alone} or not exists (select from instances where expires_at > now()))`);
  return adopted.count > 0;
}

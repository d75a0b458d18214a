import { eq, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { providers, settings } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { SettingsChanges } from "@/lib/protocol/requests";
import type { StoredWebSearch } from "./snapshot";

export async function writeSettings(
  db: Db,
  changes: SettingsChanges & { web_search?: StoredWebSearch | null },
): Promise<void> {
  const rows = Object.entries(changes).map(([key, value]) => ({ key, value: JSON.stringify(value) }));
  if (rows.length === 0) return;
  await db
    .insert(settings)
    .values(rows)
    .onConflictDoUpdate({ target: settings.key, set: { value: sql`excluded.value` } });
}

/** Returns false if the name is taken. */
export async function insertProvider(db: Db, row: typeof providers.$inferInsert): Promise<boolean> {
  return (await db.insert(providers).values(row).onConflictDoNothing().returning()).length > 0;
}

export async function updateProvider(db: Db, row: typeof providers.$inferInsert): Promise<void> {
  await db.update(providers).set(row).where(eq(providers.name, row.name));
}

export async function deleteProvider(db: Db, name: string): Promise<void> {
  const deleted = await db.delete(providers).where(eq(providers.name, name)).returning();
  if (deleted.length === 0) throw notFound("stored provider");
}

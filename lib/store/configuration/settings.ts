import { and, eq, not, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { mcpServers, providers, rules, settings } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { SettingsChanges } from "@/lib/protocol/requests";

export async function writeSettings(db: Db, changes: SettingsChanges): Promise<void> {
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

export function saveMcpServers(db: Db, rows: (typeof mcpServers.$inferInsert)[]): Promise<void> {
  return db.transaction(async (tx) => {
    for (const row of rows)
      await tx.insert(mcpServers).values(row).onConflictDoUpdate({ target: mcpServers.name, set: row });
  });
}

/** Also deletes the rules for its tools, whose names start with `prefixOf(name)`. */
export function deleteMcpServer(db: Db, name: string, prefixOf: (name: string) => string): Promise<void> {
  return db.transaction(async (tx) => {
    const deleted = await tx.delete(mcpServers).where(eq(mcpServers.name, name)).returning();
    if (deleted.length === 0) throw notFound("MCP server");
    const prefix = prefixOf(name);
    // The tools of a server named a__b start like those of a.
    const longer = (await tx.select({ name: mcpServers.name }).from(mcpServers))
      .map((other) => prefixOf(other.name))
      .filter((other) => other.length > prefix.length);
    const startsWith = (start: string): SQL => sql`starts_with(${rules.tool}, ${start})`;
    await tx.delete(rules).where(and(startsWith(prefix), ...longer.map((other) => not(startsWith(other)))));
  });
}

import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { Refused } from "@/lib/protocol/errors";
import type { Db } from "./connection";
import { DB_FOLDER } from "./location";

const MIGRATION_LOCK = 0x77656674;

const migrations = (): string[][] =>
  readMigrationFiles({ migrationsFolder: join(DB_FOLDER, "migrations") }).map((file) => file.sql);

/** The schema version of this release: its number of migrations. */
export function schemaVersion(): number {
  return migrations().length;
}

/**
 * Brings the schema up to date in one transaction. Drizzle's own migrator takes no lock, so two
 * instances would race, and it wouldn't notice a database from a newer release.
 */
export async function migrate(db: Db): Promise<void> {
  const all = migrations();
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${MIGRATION_LOCK}::bigint)`);
    await tx.execute(sql`create table if not exists schema_versions (version integer primary key)`);
    const [row] = await tx.execute<{ version: number | null }>(
      sql`select max(version) as version from schema_versions`,
    );
    const version = row?.version ?? 0;
    if (version > all.length) {
      const message = `This database is from a newer release of Weft (schema ${version}; this release has ${all.length}), so it was left untouched: upgrade Weft.`;
      throw new Refused(409, "newer_database", message);
    }
    for (const [index, statements] of all.entries()) {
      if (index < version) continue;
      for (const statement of statements) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into schema_versions values (${index + 1})`);
    }
  });
}

import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { errorCode } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import type { Db } from "./connection";
import { DB_FOLDER } from "./location";

const MIGRATION_LOCK = 0x77656674;
const DEADLOCK = "40P01";

/** Each migration's statements. Drizzle writes `public` into foreign keys, but the tables are wherever `search_path` says. */
export function migrations(): string[][] {
  return readMigrationFiles({ migrationsFolder: join(DB_FOLDER, "migrations") }).map((file) =>
    file.sql.map((statement) => statement.replaceAll('"public".', "")),
  );
}

/** The schema version of this release: its number of migrations. */
export function schemaVersion(): number {
  return migrations().length;
}

/** The schema version of a database; 0 if Weft has never set it up. A newer release's is refused. */
export async function storedVersion(db: Db): Promise<number> {
  const [table] = await db.execute<{ found: boolean }>(
    sql`select to_regclass(quote_ident(current_schema()) || '.schema_versions') is not null as found`,
  );
  if (!table?.found) return 0;
  const [row] = await db.execute<{ version: number | null }>(
    sql`select max(version) as version from schema_versions`,
  );
  const version = row?.version ?? 0;
  if (version <= schemaVersion()) return version;
  const message = `This database is from a newer release of Weft (schema ${version}; this release has ${schemaVersion()}), so it was left untouched: upgrade Weft.`;
  throw new Refused(409, "newer_database", message);
}

/**
 * Brings the schema up to date in one transaction. Drizzle's own migrator takes no lock, so two
 * instances would race, and it wouldn't notice a database from a newer release.
 */
export async function migrate(db: Db, triesLeft = 3): Promise<void> {
  await migrateOnce(db).catch((error: unknown) => {
    // Autovacuum may begin on a table between two statements, and PostgreSQL then ends the migration.
    if (errorCode(error) !== DEADLOCK || triesLeft === 1) throw error;
    return migrate(db, triesLeft - 1);
  });
}

async function migrateOnce(db: Db): Promise<void> {
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${MIGRATION_LOCK}::bigint)`);
    await createSchemaIfMissing(tx);
    const version = await storedVersion(tx);
    await tx.execute(sql`create table if not exists schema_versions (version integer primary key)`);
    for (const [index, statements] of migrations().entries()) {
      if (index < version) continue;
      for (const statement of statements) await tx.execute(sql.raw(statement));
      await tx.execute(sql`insert into schema_versions values (${index + 1})`);
    }
  });
}

async function createSchemaIfMissing(tx: Db): Promise<void> {
  const [missing] = await tx.execute<{ name: string }>(sql`
    select (parse_ident(split_part(current_setting('search_path'), ',', 1)))[1] as name
    where current_schema() is null`);
  if (missing && missing.name !== "$user")
    await tx.execute(sql`create schema ${sql.identifier(missing.name)}`);
}

import type { TransactionSql } from "postgres";
import { migrations } from "@/db/migrate";
import { invalid } from "@/lib/protocol/errors";
import { columnsOf } from "./columns";
import { type RowLine, readBackup, TABLES, type TableLine } from "./file";

const BATCH_CHARS = 1024 * 1024;

/** Fills the empty tables from a backup of any schema. */
export async function loadBackup(tx: TransactionSql, file: string): Promise<void> {
  let finishUpgrade: (() => Promise<void>) | undefined;
  let table: TableLine | undefined;
  let rows: RowLine[] = [];
  let size = 0;
  const flush = async (): Promise<void> => {
    if (table && rows.length > 0) await insert(tx, table, rows);
    rows = [];
    size = 0;
  };
  for await (const line of readBackup(file)) {
    if (Array.isArray(line)) {
      rows.push(line);
      size += line.reduce((sum, value) => sum + (value?.length ?? 0), 0);
      if (size > BATCH_CHARS) await flush();
    } else if ("table" in line) {
      await flush();
      table = line;
    } else if (line.schema < migrations().length) finishUpgrade = await beginUpgrade(tx, line.schema);
  }
  await flush();
  await finishUpgrade?.();
}

/**
 * An older backup takes the way that an older database takes: it is loaded into temporary tables
 * of its own schema, which hide the real ones, and is migrated there.
 */
async function beginUpgrade(tx: TransactionSql, version: number): Promise<() => Promise<void>> {
  const [real] = await tx<{ schema: string; path: string }[]>`
    select quote_ident(current_schema()) as schema, current_setting('search_path') as path`;
  const run = async (files: string[][]): Promise<void> => {
    for (const statement of files.flat())
      if (!/^\s*CREATE (FUNCTION|TRIGGER)/.test(statement)) await tx.unsafe(statement);
  };
  await tx`select set_config('search_path', 'pg_temp', true)`;
  const temporaryTables = async (): Promise<string[]> => {
    const rows = await tx<{ name: string }[]>`
      select 'pg_temp.' || quote_ident(relname) as name from pg_class
      where relnamespace = pg_my_temp_schema() and relkind = 'r'`;
    return rows.map(({ name }) => name);
  };
  const others = await temporaryTables();
  await run(migrations().slice(0, version));
  // A migration may add rows, such as the operator's account, which the backup has too.
  const filled = (await temporaryTables()).filter((name) =>
    TABLES.some((table) => name === `pg_temp.${table}`),
  );
  await tx.unsafe(`truncate ${filled} cascade`);

  return async () => {
    await run(migrations().slice(version));
    for (const table of TABLES) {
      const names = [...(await columnsOf(tx, table)).keys()].map((name) => `"${name}"`);
      await tx.unsafe(
        `insert into ${real?.schema}.${table} (${names}) select ${names} from pg_temp.${table}`,
      );
    }
    await tx.unsafe(`drop table ${(await temporaryTables()).filter((name) => !others.includes(name))}`);
    await tx`select set_config('search_path', ${real?.path ?? ""}, true)`;
  };
}

async function insert(tx: TransactionSql, { table, columns }: TableLine, rows: RowLine[]): Promise<void> {
  const types = await columnsOf(tx, table);
  const unknown = columns.find((name) => !types.has(name));
  if (unknown !== undefined)
    throw invalid(`The backup has a column that its schema lacks: ${table}.${unknown}. Nothing was changed.`);
  const names = columns.map((name) => `"${name}"`);
  await tx.unsafe(
    `insert into ${table} (${names})
     select ${columns.map((name) => `"${name}"::${types.get(name)}`)}
     from unnest(${columns.map((_, index) => `$${index + 1}::text[]`)}) as row(${names})`,
    columns.map((_, index) => rows.map((row) => row[index] ?? null)),
  );
}

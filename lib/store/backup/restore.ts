import type { TransactionSql } from "postgres";
import type { Connection } from "@/db/connection";
import { invalid } from "@/lib/protocol/errors";
import { columnsOf, prepareTransfer } from "./columns";
import { type RowLine, readBackup, TABLES, type TableLine } from "./file";

const BATCH_CHARS = 1024 * 1024;

export interface Restored {
  chats: number;
  /** How many of them had a task running, which goes on. */
  busy: number;
  /** The providers and MCP servers whose secrets couldn't be unsealed. */
  lostSecrets: string[];
}

/** Replaces the database's contents in one transaction. Running instances notice, and follow. */
export function restoreBackup(
  { sql }: Connection,
  file: string,
  canUnseal: (sealed: string) => boolean,
): Promise<Restored> {
  return sql.begin(async (tx): Promise<Restored> => {
    await prepareTransfer(tx);
    await tx.unsafe(`lock table ${TABLES}`);
    await tx.unsafe("create temporary table former on commit drop as select root_id, head, epoch from logs");
    await tx.unsafe(`truncate ${TABLES}`);
    await load(tx, file);

    // A new epoch fences the former owner, and a head beyond every id given out makes clients resync.
    await tx.unsafe("update logs set owner = null");
    await tx.unsafe(`
      update logs set epoch = greatest(logs.epoch, former.epoch) + 1,
        head = greatest(logs.head, former.head) + 1, pruned_through = greatest(logs.head, former.head) + 1
      from former where former.root_id = logs.root_id`);
    const lost = new Set([
      ...(await dropUnreadable(tx, "providers", "sealed_key", canUnseal)),
      ...(await dropUnreadable(tx, "providers", "sealed_headers", canUnseal)),
      ...(await dropUnreadable(tx, "mcp_servers", "sealed_config", canUnseal)),
    ]);
    const [counted] = await tx<{ chats: number; busy: number }[]>`
      select count(*)::int as chats, (count(*) filter (where state <> 'idle'))::int as busy from logs`;
    return { chats: 0, busy: 0, ...counted, lostSecrets: [...lost] };
  });
}

async function load(tx: TransactionSql, file: string): Promise<void> {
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
    } else {
      await flush();
      table = line;
    }
  }
  await flush();
}

/** Rows go in by column name, so a column added since the backup gets its default. */
async function insert(tx: TransactionSql, { table, columns }: TableLine, rows: RowLine[]): Promise<void> {
  const types = await columnsOf(tx, table);
  const unknown = columns.find((name) => !types.has(name));
  if (unknown !== undefined)
    throw invalid(
      `The backup has a column that this release lacks: ${table}.${unknown}. Nothing was changed.`,
    );
  const names = columns.map((name) => `"${name}"`);
  await tx.unsafe(
    `insert into ${table} (${names})
     select ${columns.map((name) => `"${name}"::${types.get(name)}`)}
     from unnest(${columns.map((_, index) => `$${index + 1}::text[]`)}) as row(${names})`,
    columns.map((_, index) => rows.map((row) => row[index] ?? null)),
  );
}

async function dropUnreadable(
  tx: TransactionSql,
  table: string,
  column: string,
  canUnseal: (sealed: string) => boolean,
): Promise<string[]> {
  const rows = await tx<{ name: string; sealed: string }[]>`
    select name, ${tx(column)} as sealed from ${tx(table)} where ${tx(column)} is not null`;
  const names = rows.filter(({ sealed }) => !canUnseal(sealed)).map(({ name }) => name);
  await tx`update ${tx(table)} set ${tx(column)} = null where name = any(${names}::text[])`;
  return names;
}

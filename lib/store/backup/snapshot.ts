import { sql } from "drizzle-orm";
import { PgDialect } from "drizzle-orm/pg-core";
import type { Sql, TransactionSql } from "postgres";
import type { Connection } from "@/db/connection";
import { nextSlice } from "@/db/slices";
import { columnsOf, prepareTransfer } from "./columns";
import { type RowLine, TABLES_EVER, type TableLine } from "./file";

// A snapshot must not hold a transaction open on the embedded database, which has one connection.
// So the small tables are copied into cursors at one moment. The large ones only ever gain rows
// while nothing sweeps or prunes, and are read afterwards, as far as they reached at that moment.

type Client = Sql | TransactionSql;

const LOG = { key: ["root_id", "seq"], payload: "body" };
const LARGE_TABLES: Record<string, typeof LOG> = {
  entries: LOG,
  partials: LOG,
  blob_parts: { key: ["hash", "part"], payload: "data" },
};

export interface Snapshot {
  chats: number;
  /** Each table's line, and then its rows, some at a time. */
  lines: AsyncIterable<TableLine[] | RowLine[]>;
}

interface Start {
  tables: TableLine[];
  /** How far each log and each blob reached. */
  reach: Map<string, number>;
  chats: number;
}

/** Gives the work all that the database holds at one moment. */
export function withSnapshot<T>(
  connection: Connection,
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const inTransaction = <R>(read: (tx: TransactionSql) => Promise<R>): Promise<R> =>
    connection.sql
      .begin("isolation level repeatable read read only", async (tx) => ({ result: await read(tx) }))
      .then(({ result }) => result);
  const finish = (client: Client, start: Start): Promise<T> =>
    work({ chats: start.chats, lines: linesOf(client, connection, start) }).finally(() =>
      client.unsafe("close all"),
    );

  // Other instances sweep and prune as they like, so a server's transaction stays open.
  if (!connection.embedded) return inTransaction(async (tx) => finish(tx, await begin(tx)));
  return connection.exclusively(async () => finish(connection.sql, await inTransaction(begin)));
}

const asText = (columns: string[]): string => columns.map((name) => `"${name}"::text`).join();

async function begin(tx: TransactionSql): Promise<Start> {
  await prepareTransfer(tx);
  const tables: TableLine[] = [];
  for (const table of TABLES_EVER) {
    const columns = [...(await columnsOf(tx, table)).keys()];
    if (columns.length === 0) continue;
    tables.push({ table, columns });
    // A fork refers to its original, which is older.
    const order = table === "sessions" ? "order by sessions.created_at" : "";
    if (!LARGE_TABLES[table])
      await tx.unsafe(
        `declare of_${table} no scroll cursor with hold for select ${asText(columns)} from ${table} ${order}`,
      );
  }
  const logs = await tx<{ root_id: string; head: string }[]>`select root_id, head from logs`;
  const reach = new Map(logs.map(({ root_id, head }) => [root_id, Number(head)]));
  if (tables.some(({ table }) => table === "blobs"))
    for (const { hash } of await tx<{ hash: string }[]>`select hash from blobs`)
      reach.set(hash, Number.POSITIVE_INFINITY);
  return { tables, reach, chats: logs.length };
}

async function* linesOf(client: Client, { slice }: Connection, { tables, reach }: Start): Snapshot["lines"] {
  for (const line of tables) {
    yield [line];
    const large = LARGE_TABLES[line.table];
    const keyOf = (row: RowLine): RowLine =>
      large?.key.map((name) => row[line.columns.indexOf(name)] ?? null) ?? [];
    const wasThere = (row: RowLine): boolean => {
      const [id, position] = keyOf(row);
      return !large || Number(position) <= (reach.get(id ?? "") ?? -1);
    };
    for (let after: RowLine = []; ; ) {
      const rows: RowLine[] = await slice(() => nextRows(client, line, after));
      const last = rows.at(-1);
      if (!last) break;
      // The rest of a log that has grown is passed over, or a busy one would be chased for ever.
      after = keyOf(last).slice(0, wasThere(last) ? undefined : 1);
      yield rows.filter(wasThere);
    }
  }
}

async function nextRows(client: Client, { table, columns }: TableLine, after: RowLine): Promise<RowLine[]> {
  const large = LARGE_TABLES[table];
  // In the first schema, an attachment held its contents.
  if (!large)
    return client
      .unsafe(`fetch ${columns.includes("data") ? 1 : 200} from of_${table}`, [], { prepare: false })
      .values();
  const order = sql.raw(large.key.join());
  const compared = sql.raw(large.key.slice(0, after.length).join());
  const query = new PgDialect().sqlToQuery(
    nextSlice({
      columns: sql.raw(asText(columns)),
      from: sql`${sql.raw(table)} ${after.length > 0 ? sql`where (${compared}) > ${after}` : undefined}`,
      order,
      payload: sql.raw(large.payload),
    }),
  );
  return client.unsafe(query.sql, query.params.map(String)).values();
}

import type { PgDatabase } from "drizzle-orm/pg-core";
import { drizzle, type PostgresJsQueryResultHKT } from "drizzle-orm/postgres-js";
import postgres, { type Sql } from "postgres";
import { EmbeddedServer } from "./embedded";

/** The database, or a transaction on it. */
export type Db = PgDatabase<PostgresJsQueryResultHKT>;

export interface Connection {
  db: Db;
  sql: Sql;
  /** The embedded database is one connection: inside a transaction, using any other deadlocks. */
  embedded: boolean;
  close(): Promise<void>;
}

export type DatabaseLocation = { url: string } | { folder: string };

export async function connect(location: DatabaseLocation): Promise<Connection> {
  if ("url" in location) return connectionOf(connectToServer(location.url));
  const server = await EmbeddedServer.open(location.folder);
  return connectionOf(connectToEmbedded(server), server);
}

function connectionOf(sql: Sql, server?: EmbeddedServer): Connection {
  return {
    db: drizzle(sql),
    sql,
    embedded: server !== undefined,
    async close(): Promise<void> {
      await sql.end({ timeout: 1 });
      await server?.close();
    },
  };
}

const COMMON = { onnotice: (): void => {}, backoff: (): number => 0.2 };

function connectToServer(url: string): Sql {
  return postgres(url, {
    ...COMMON,
    connect_timeout: 3,
    keep_alive: 10,
    // A frozen instance must not keep a log's row locked.
    connection: { application_name: "weft", idle_in_transaction_session_timeout: 5000 },
  });
}

function connectToEmbedded(server: EmbeddedServer): Sql {
  return postgres({
    ...COMMON,
    host: "localhost",
    username: "postgres",
    database: "postgres",
    ssl: false,
    max: 1,
    max_lifetime: null,
    socket: () => server.connect(),
  });
}

import postgres from "postgres";
import { scratchFolder } from "@/lib/testing/machine";
import { createDatabase } from "@/lib/testing/postgres";
import { Server } from "@/lib/testing/server";
import type { Provider } from "./provider";

export type Variables = Record<string, string | undefined>;

/** What every scenario runs on. */
export interface Stage {
  /** The column of the table: `Embedded` or `PostgreSQL`. */
  database: string;
  clusterUrl?: string;
  clusterLog?: string;
  /** The `weft` command of the commit to compare with. */
  otherBuild?: string;
  provider: Provider;
  relayUrl: string;
}

const WAL_FILES = 32;

/** A PostgreSQL in use recycles its WAL files. A new one holds up every commit while it makes each. */
export async function prepareWalFiles(clusterUrl: string): Promise<void> {
  const sql = postgres(clusterUrl, { max: 1 });
  await sql.unsafe(`alter system set min_wal_size = '${WAL_FILES * 16}MB'`);
  await sql`select pg_reload_conf()`;
  for (let made = 0; made < WAL_FILES; made++)
    await sql`select pg_logical_emit_message(false, 'bench', ''), pg_switch_wal()`;
  await sql`checkpoint`;
  await sql.end();
}

export async function installation({ clusterUrl, provider }: Stage): Promise<Variables> {
  const DATABASE_URL = clusterUrl && (await createDatabase(clusterUrl));
  return {
    WEFT_DATA_DIR: scratchFolder(),
    DATABASE_URL,
    OPENAI_BASE_URL: provider.url,
    WEFT_MODEL: "bench",
    NODE_OPTIONS: process.env.WEFT_BENCH_NODE_OPTIONS,
  };
}

export async function withServer<T>(
  variables: Variables,
  work: (server: Server) => Promise<T>,
  bin?: string,
): Promise<T> {
  const server = await Server.start(variables, bin);
  try {
    return await work(server);
  } finally {
    await server.stop("SIGTERM");
  }
}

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
  provider: Provider;
  relayUrl: string;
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

export async function withServer<T>(variables: Variables, work: (server: Server) => Promise<T>): Promise<T> {
  const server = await Server.start(variables);
  try {
    return await work(server);
  } finally {
    await server.stop("SIGTERM");
  }
}

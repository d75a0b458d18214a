import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { Connection } from "@/db/connection";
import { storedVersion } from "@/db/migrate";
import { flush } from "@/lib/common/durable";
import { errorCode } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { FORMAT, TABLES } from "./file";
import { type Snapshot, withSnapshot } from "./snapshot";

/** The operator is there from the start, and counts for nothing. */
export async function isEmpty({ sql }: Connection): Promise<boolean> {
  const hasRows = (table: string): string =>
    `exists (select from ${table} offset ${table === "users" ? 1 : 0})`;
  const rows = await sql.unsafe(`select 1 where ${TABLES.map(hasRows).join(" or ")}`);
  return rows.length === 0;
}

/** Writes one snapshot, synced to disk, and returns its number of chats. The file appears whole or not at all. */
export async function writeBackup(connection: Connection, file: string): Promise<number> {
  const schema = await storedVersion(connection.db);
  if (schema === 0) throw invalid("The database holds nothing of Weft's to back up: check DATABASE_URL.");
  const draft = `${file}.part`;
  try {
    await (await open(draft, "w", 0o600)).close();
    const chats = await withSnapshot(connection, async (snapshot) => {
      await pipeline(
        withChecksum(linesOf(snapshot, schema)),
        createGzip({ level: 3 }),
        createWriteStream(draft, { flush: true }),
      );
      return snapshot.chats;
    });
    await rename(draft, file);
    await flush(dirname(file));
    return chats;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw invalid(`The backup couldn't be written to ${file} (${errorCode(error)}).`);
  }
}

async function* linesOf({ lines }: Snapshot, schema: number): AsyncGenerator<unknown[]> {
  yield [{ ...FORMAT, schema, created_at: new Date().toISOString() }];
  yield* lines;
}

async function* withChecksum(groups: AsyncIterable<unknown[]>): AsyncGenerator<string> {
  const hash = createHash("sha256");
  for await (const group of groups) {
    const text = group.map((line) => `${JSON.stringify(line)}\n`).join("");
    hash.update(text);
    yield text;
  }
  yield `${JSON.stringify({ sha256: hash.digest("hex") })}\n`;
}

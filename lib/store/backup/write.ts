import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { TransactionSql } from "postgres";
import type { Connection } from "@/db/connection";
import { storedVersion } from "@/db/migrate";
import { errorCode } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { columnsOf, prepareTransfer } from "./columns";
import { FORMAT, TABLES } from "./file";

export async function isEmpty({ sql }: Connection): Promise<boolean> {
  const rows = await sql.unsafe(
    `select 1 where ${TABLES.map((table) => `exists (select from ${table})`).join(" or ")}`,
  );
  return rows.length === 0;
}

/** Writes one snapshot, synced to disk, and returns its number of chats. The file appears whole or not at all. */
export async function writeBackup({ sql, db }: Connection, file: string): Promise<number> {
  const schema = await storedVersion(db);
  if (schema === 0) throw invalid("The database holds nothing of Weft's to back up: check DATABASE_URL.");
  const draft = `${file}.part`;
  try {
    await (await open(draft, "w", 0o600)).close();
    const chats = await sql.begin("isolation level repeatable read read only", async (tx) => {
      await prepareTransfer(tx);
      await pipeline(
        withChecksum(linesOf(tx, schema)),
        createGzip({ level: 3 }),
        createWriteStream(draft, { flush: true }),
      );
      return (await tx<{ count: number }[]>`select count(*)::int from sessions`)[0]?.count ?? 0;
    });
    await rename(draft, file);
    await syncFolder(dirname(file));
    return chats;
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw invalid(`The backup couldn't be written to ${file} (${errorCode(error)}).`);
  }
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

async function* linesOf(tx: TransactionSql, schema: number): AsyncGenerator<unknown[]> {
  yield [{ ...FORMAT, schema, created_at: new Date().toISOString() }];
  for (const table of TABLES) {
    const columns = [...(await columnsOf(tx, table)).keys()];
    yield [{ table, columns }];
    // A fork refers to its original, which is older.
    const order = table === "sessions" ? "order by sessions.created_at" : "";
    await tx.unsafe(
      `declare dump no scroll cursor for select ${columns.map((name) => `"${name}"::text`)} from ${table} ${order}`,
    );
    while (true) {
      const rows = await tx
        .unsafe(`fetch ${table === "attachments" ? 1 : 200} from dump`, [], { prepare: false })
        .values();
      if (rows.length === 0) break;
      yield rows;
    }
    await tx.unsafe("close dump");
  }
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

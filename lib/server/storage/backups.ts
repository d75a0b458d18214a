import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import type { Server } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Client } from "undici";
import { z } from "zod";
import type { Connection } from "@/db/connection";
import { describeError } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { checkBackup } from "@/lib/store/backup/file";
import { restoreBackup } from "@/lib/store/backup/restore";
import { isEmpty, writeBackup } from "@/lib/store/backup/write";
import { sealedValues } from "@/lib/store/instances/installation";
import type { Config } from "../config/config";
import { withHolder } from "./folder-lock";
import type { Vault } from "./vault";

const DAILY_KEPT = 7;

const commandSchema = z.object({ action: z.enum(["backup", "restore"]), file: z.string() });
export type BackupCommand = z.infer<typeof commandSchema>;

export function backupName(
  prefix: string,
  stamp: string = new Date().toISOString().replace(/[:.]/g, "-"),
): string {
  return `${prefix}-${stamp}.jsonl.gz`;
}

async function backupFolder(dataDir: string): Promise<string> {
  const folder = join(dataDir, "backups");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

export async function backUp(connection: Connection, file: string): Promise<string> {
  const chats = await writeBackup(connection, file);
  return `Backed up ${chats} ${chats === 1 ? "chat" : "chats"} to ${file}.`;
}

export function placeOfSecret({ WEFT_SECRET, WEFT_DATA_DIR }: Config): string {
  return WEFT_SECRET ? "the variable WEFT_SECRET" : `the file ${join(WEFT_DATA_DIR, "secret")}`;
}

/** Replaces the database's contents, after saving them. Returns what to tell the person. */
export async function restore(
  connection: Connection,
  vault: Vault,
  config: Config,
  file: string,
): Promise<string> {
  await checkBackup(file);
  const saved = (await isEmpty(connection))
    ? undefined
    : join(await backupFolder(config.WEFT_DATA_DIR), backupName("before-restore"));
  if (saved) await writeBackup(connection, saved);
  const { chats, busy } = await restoreBackup(connection, file);
  const locked = (await sealedValues(connection.db)).filter(
    ({ sealed }) => vault.unseal(sealed) === undefined,
  );
  const names = [...new Set(locked.map(({ name }) => name))];
  return [
    `Restored ${chats} ${chats === 1 ? "chat" : "chats"} from ${file}.`,
    busy > 0 && `In ${busy} of them a task was running, which goes on as after a crash.`,
    saved && `What the database held before is in ${saved}.`,
    names.length > 0 &&
      `The backup was made with another secret, so the keys of ${names.join(", ")} were not restored to use. They are kept, sealed. To unlock them, stop Weft, put the other installation's secret into ${placeOfSecret(config)}, and start it again. Or enter them again in Settings.`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** An empty database gets none, so that one wiped by mistake doesn't push out the good backups. */
export async function backUpDaily(
  connection: Connection,
  dataDir: string,
  now: Date = new Date(),
): Promise<void> {
  const name = backupName("daily", now.toISOString().slice(0, 10));
  if (existsSync(join(dataDir, "backups", name)) || (await isEmpty(connection))) return;
  const folder = await backupFolder(dataDir);
  await writeBackup(connection, join(folder, name));
  const daily = (await readdir(folder)).filter((other) => /^daily-[\d-]+\.jsonl\.gz$/.test(other)).sort();
  for (const old of daily.slice(0, -DAILY_KEPT)) await rm(join(folder, old));
}

/** Only one process can open the embedded database, so a running server does the work for the CLI. */
export function serveBackupCommands(
  lock: Server,
  perform: (command: BackupCommand) => Promise<string>,
): void {
  lock.on("request", async (request, response) => {
    try {
      response.end(await perform(commandSchema.parse(await json(request))));
    } catch (error) {
      response.writeHead(400).end(describeError(error));
    }
  });
}

/** The running server's report, or `undefined` if none is running. */
export function askRunningServer(dataDir: string, command: BackupCommand): Promise<string | undefined> {
  return withHolder(dataDir, async (socketPath) => {
    const client = new Client("http://localhost", { socketPath, headersTimeout: 0 });
    try {
      const { statusCode, body } = await client.request({
        method: "POST",
        path: "/",
        body: JSON.stringify(command),
      });
      const report = await body.text();
      if (statusCode !== 200) throw invalid(report);
      return report;
    } finally {
      await client.close();
    }
  });
}

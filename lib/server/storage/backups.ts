import { existsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import type { Server } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Client } from "undici";
import { z } from "zod";
import type { Connection } from "@/db/connection";
import { describeError, errorCode } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { checkBackup } from "@/lib/store/backup/file";
import { restoreBackup } from "@/lib/store/backup/restore";
import type { Grants } from "@/lib/store/backup/revocations";
import { isEmpty, writeBackup } from "@/lib/store/backup/write";
import { listCopies } from "@/lib/store/copies";
import { sealedValues } from "@/lib/store/instances/installation";
import type { Config } from "../config/config";
import { withHolder } from "./folder-lock";
import type { Vault } from "./vault";
import { copyPaths } from "./workspaces";

const DAILY_KEPT = 7;
const UNDEFINED_TABLE = "42P01";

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

export async function backUp(connection: Connection, config: Config, file: string): Promise<string> {
  const chats = await writeBackup(connection, file);
  // A database of an earlier release, which is backed up as it is, has no copies.
  const copies = await listCopies(connection.db).catch((error: unknown) => {
    if (errorCode(error) === UNDEFINED_TABLE) return [];
    throw error;
  });
  const unapplied = copies.flatMap(({ workspace, summary }) =>
    summary.unapplied_files + summary.own_commits > 0 ? `  ${copyPaths(config, workspace).folder}` : [],
  );
  return [
    `Backed up ${chats} ${chats === 1 ? "chat" : "chats"} to ${file}.`,
    ...(unapplied.length > 0
      ? [
          "It holds no files. Work that isn't applied lies only in these folders, so copy them too:",
          ...unapplied,
        ]
      : []),
  ].join("\n");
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
  const { chats, busy, revoked, returned } = await restoreBackup(connection, file, { isNew: !saved });
  const locked = (await sealedValues(connection.db)).filter(
    ({ sealed }) => vault.unseal(sealed) === undefined,
  );
  const names = [...new Set(locked.map(({ name }) => name))];
  return [
    `Restored ${chats} ${chats === 1 ? "chat" : "chats"} from ${file}.`,
    busy > 0 && `In ${busy} of them a task was running. It comes back paused, or waiting for its approval.`,
    revoked > 0 &&
      `${revoked} of its tokens, invites, shares, rules and accounts were revoked since, and stay so.`,
    describeGrants(returned),
    saved && `What the database held before is in ${saved}.`,
    names.length > 0 &&
      `The backup was made with another secret, so the keys of ${names.join(", ")} were not restored to use. They are kept, sealed. To unlock them, stop Weft, put the other installation's secret into ${placeOfSecret(config)}, and start it again. Or enter them again in Settings.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function describeGrants({ people, tokens, invites, shares, links }: Grants): string | false {
  const counts = {
    account: people,
    token: tokens,
    "open invite or reset link": invites,
    share: shares,
    "public link": links,
  };
  const named = Object.entries(counts).flatMap(([what, count]) =>
    count > 0 ? `${count} ${count === 1 ? what : what.replace(/( or|$)/g, "s$1")}` : [],
  );
  return (
    named.length > 0 &&
    `These came back as they were at the time of the backup: ${named.join(", ")}. This database can't know which were revoked or disabled since, so check them.`
  );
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

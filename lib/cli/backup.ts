import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { invalid } from "@/lib/protocol/errors";
import type { Config } from "@/lib/server/config/config";
import {
  askRunningServer,
  type BackupCommand,
  backUp,
  backupName,
  placeOfSecret,
  restore,
} from "@/lib/server/storage/backups";
import { openStorage, openVault } from "@/lib/server/storage/open";
import { checkBackup } from "@/lib/store/backup/file";
import { Signals } from "@/lib/store/instances/signals";
import { typedPath } from "./typed-path";

export async function runBackupCommand(
  config: Config,
  action: BackupCommand["action"],
  given: string | undefined,
  { force }: { force: boolean },
): Promise<void> {
  const dataDir = config.WEFT_DATA_DIR;
  if (action === "restore" && !given)
    throw invalid("Name the backup to restore: weft restore <file>, or npm run restore -- <file>.");
  const path = given ? typedPath(given) : undefined;
  const isFolder = path !== undefined && statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const file =
    path && !(action === "backup" && isFolder) ? path : join(path ?? typedPath("."), backupName("weft"));
  const hasEmbedded = !config.DATABASE_URL && existsSync(join(dataDir, "db"));
  if (action === "restore") await checkBackup(file);
  else if (!config.DATABASE_URL && !hasEmbedded)
    throw invalid(`There is no database in ${dataDir} to back up: check WEFT_DATA_DIR.`);
  else if (!force && existsSync(file))
    throw invalid(
      `${file} exists already, and was left as it is. Name another file, or add --force to replace it.`,
    );

  const command = { action, file };
  const report = hasEmbedded ? await askRunningServer(dataDir, command) : undefined;
  console.log(report ?? (await perform(config, command)));
  if (action === "backup")
    console.error(
      `Keys in it are sealed with the secret in ${placeOfSecret(config)}, which it doesn't hold. Keep a copy of that too: another machine needs it to use them.`,
    );
}

async function perform(config: Config, { action, file }: BackupCommand): Promise<string> {
  const { connection, warning, close } = await openStorage(config, { asItIs: action === "backup" });
  if (warning) console.error(warning);
  try {
    if (action === "backup") return await backUp(connection, config, file);
    const restored = await restore(connection, (await openVault(config, connection)).vault, config, file);
    const signals = new Signals(connection, crypto.randomUUID());
    signals.send("all");
    await signals.flush();
    return restored;
  } finally {
    await close();
  }
}

import type { Logger } from "pino";
import type { Connection, Db } from "@/db/connection";
import type { Signals } from "@/lib/store/instances/signals";
import type { Browsers } from "@/lib/tools/browser/browsers";
import type { Disk } from "@/lib/tools/commands/disk";
import type { HostGroups } from "@/lib/tools/network/host-groups";
import type { Sandbox } from "@/lib/tools/sandbox/sandbox";
import type { Config } from "./config/config";
import type { Vault } from "./storage/vault";

/** What every part of the server is built on. */
export interface Services {
  config: Config;
  instanceId: string;
  connection: Connection;
  db: Db;
  signals: Signals;
  vault: Vault;
  sandbox: Sandbox;
  hostGroups: HostGroups;
  browsers: Browsers;
  disk: Disk;
  logger: Logger;
  /** What was found wrong with the database at the start. */
  storageWarning?: string;
}

import type { Logger } from "pino";
import type { Connection, Db } from "@/db/connection";
import type { Signals } from "@/lib/store/signals";
import type { Sandbox } from "@/lib/tools/sandbox/sandbox";
import type { Config } from "./process/config";
import type { Vault } from "./process/vault";

/** What every part of the server is built on. */
export interface Core {
  config: Config;
  instanceId: string;
  connection: Connection;
  db: Db;
  signals: Signals;
  vault: Vault;
  sandbox: Sandbox;
  logger: Logger;
}

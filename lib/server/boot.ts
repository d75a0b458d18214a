import { join } from "node:path";
import { routeThroughProxy } from "@/lib/providers/proxy";
import { GroupCommit } from "@/lib/store/group-commit";
import { Signals } from "@/lib/store/signals";
import { Sandbox } from "@/lib/tools/sandbox/sandbox";
import { Access } from "./access";
import { Chats } from "./chats/chats";
import { Files } from "./chats/files";
import { Records } from "./chats/records";
import type { Core } from "./core";
import { backUp, restore, serveBackupCommands } from "./process/backups";
import { type Config, storedSecret } from "./process/config";
import { createLogger } from "./process/logger";
import { maintain } from "./process/maintenance";
import { openStorage, openVault, type Storage } from "./process/storage";
import type { Runtime } from "./runtime";
import { McpServers } from "./setup/mcp-servers";
import { Preferences } from "./setup/preferences";
import { Providers } from "./setup/providers";
import { Hub } from "./streams/hub";
import { Responses } from "./streams/responses";
import { Streams } from "./streams/streams";
import { Supervisor } from "./tasks/supervisor";
import { Tasks } from "./tasks/tasks";

/** Opens the database, puts the parts together, and takes up the tasks that were left unfinished. */
export async function boot(config: Config): Promise<Runtime> {
  routeThroughProxy(config);
  const storage = await openStorage(config);
  try {
    return await compose(config, storage);
  } catch (error) {
    await storage.close();
    throw error;
  }
}

async function compose(config: Config, storage: Storage): Promise<Runtime> {
  const { connection } = storage;
  const { vault, installationId } = await openVault(config, connection);
  const instanceId = crypto.randomUUID();
  const signals = new Signals(connection, instanceId);
  const sandbox = await Sandbox.detect({
    enabled: config.WEFT_SANDBOX === "auto",
    homes: join(config.WEFT_DATA_DIR, "homes"),
    readable: config.WEFT_SANDBOX_READ,
  });
  const logger = createLogger(config.WEFT_LOG_LEVEL);
  const core: Core = { config, instanceId, connection, db: connection.db, signals, vault, sandbox, logger };

  const mcpServers = new McpServers(core);
  const providers = new Providers(core, mcpServers);
  const hub = new Hub(core);
  const writer = new GroupCommit(connection.sql, ({ rootId, rows }) => hub.publish(rootId, rows));
  const supervisor = new Supervisor({ core, providers, mcpServers, writer }, hub);
  const streams = new Streams(core, hub);
  const closed = new AbortController();

  await signals.start();
  await supervisor.start(closed.signal);
  void hub.poll(closed.signal);
  void maintain(core, closed.signal);
  if (storage.lock) {
    serveBackupCommands(storage.lock, ({ action, file }) =>
      action === "backup"
        ? backUp(connection, file)
        : restore(connection, vault, config.WEFT_DATA_DIR, file).finally(() => signals.send("all")),
    );
  }

  return {
    core,
    access: new Access(core, config.WEFT_TOKEN ?? storedSecret(config, "token"), installationId),
    chats: new Chats(core, providers, supervisor),
    records: new Records(core, providers),
    files: new Files(core),
    tasks: new Tasks(core, providers, supervisor),
    streams,
    responses: new Responses(),
    providers,
    preferences: new Preferences(core, providers),
    mcpServers,
    async close(): Promise<void> {
      closed.abort();
      streams.closeAll();
      await supervisor.handOver();
      await Promise.all([mcpServers.close(), signals.flush()]);
      await storage.close();
    },
  };
}

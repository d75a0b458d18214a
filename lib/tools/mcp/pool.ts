import { unlessAborted } from "@/lib/engine/abort";
import type { Tool } from "../tool";
import type { McpConfig } from "./config";
import type { McpConnection } from "./connection";

/** How long a task waits for a server that is starting, before it goes on without. */
const WAIT_MS = 10_000;

/** This instance's connections to the configured MCP servers, shared by all chats. */
export class McpPool {
  private readonly open = new Map<string, { key: string; connection: McpConnection; tried: boolean }>();

  get(name: string): McpConnection | undefined {
    return this.open.get(name)?.connection;
  }

  /**
   * Follows the configuration and returns all tools. Only a server's first connection is waited
   * for, unless `retry` is set, so one that is down doesn't slow every task.
   */
  async sync(configs: Map<string, McpConfig>, { retry = false } = {}): Promise<Tool[]> {
    // The SDK is large, and most installations have no server.
    const sdk = configs.size > 0 ? await import("./connection") : undefined;
    for (const [name, { key, connection }] of this.open) {
      if (JSON.stringify(configs.get(name)) === key) continue;
      this.open.delete(name);
      void connection.close();
    }
    for (const [name, config] of configs) {
      if (!sdk || this.open.has(name)) continue;
      this.open.set(name, {
        key: JSON.stringify(config),
        connection: new sdk.McpConnection(name, config),
        tried: false,
      });
    }
    const servers = [...configs.keys()].flatMap((name) => this.open.get(name) ?? []);
    await Promise.all(
      servers.map(async (server) => {
        const connecting = server.connection.connect().catch(() => undefined);
        if (retry || !server.tried) await unlessAborted(connecting, AbortSignal.timeout(WAIT_MS));
        server.tried = true;
      }),
    );
    return servers.flatMap(({ connection }) => connection.tools);
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.open.values()].map(({ connection }) => connection.close()));
  }
}

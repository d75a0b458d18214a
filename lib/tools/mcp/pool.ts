import { unlessAborted } from "@/lib/common/abort";
import type { WhichServers } from "../pipeline/toolbox";
import type { Tool } from "../tool";
import { isToolOn, type McpConfig } from "./config";
import type { ConnectionOptions, McpConnection } from "./connection";

/** How long a task waits for a server that is starting, before it goes on without. */
const WAIT_MS = 10_000;

interface Server {
  key: string;
  connection: McpConnection;
  switches: McpConfig;
  tried: boolean;
}

/** This instance's connections to the configured MCP servers, shared by all chats. */
export class McpPool {
  private servers = new Map<string, Server>();

  constructor(private readonly options: () => ConnectionOptions) {}

  get(name: string): McpConnection | undefined {
    return this.servers.get(name)?.connection;
  }

  /** Closes the servers that are gone, changed or disabled. It starts none. */
  async follow(configs: Map<string, McpConfig>): Promise<void> {
    const enabled = [...configs].filter(([, config]) => !config.disabled);
    // The SDK is large, and most installations have no server.
    const sdk = enabled.length > 0 ? await import("./connection") : undefined;
    const before = this.servers;
    this.servers = new Map();
    for (const [name, { disabledTools, includeTools, shared, disabled: _, ...config }] of enabled) {
      const switches = { disabledTools, includeTools, shared };
      const key = JSON.stringify(config);
      const known = before.get(name);
      if (known?.key === key) this.servers.set(name, Object.assign(known, { switches }));
      else if (sdk)
        this.servers.set(name, {
          key,
          connection: new sdk.McpConnection(name, config, this.options()),
          switches,
          tried: false,
        });
    }
    for (const [name, server] of before)
      if (this.servers.get(name) !== server) void server.connection.close();
  }

  /**
   * Waits for each server's first connection and for lists that are being read. One that is down is
   * left alone, tried again `later` without slowing the caller, or tried `now`.
   */
  async connect(retry?: "later" | "now"): Promise<void> {
    const waits = [...this.servers.values()].map(async (server) => {
      const { connection, tried } = server;
      const connecting = retry || !tried ? connection.connect().catch(() => {}) : undefined;
      const wanted = Promise.all([retry === "now" || !tried ? connecting : undefined, connection.listing]);
      await unlessAborted(wanted, AbortSignal.timeout(WAIT_MS));
      server.tried = true;
    });
    await Promise.all(waits);
  }

  tools(which: WhichServers): Tool[] {
    return this.among(which).flatMap(([, { connection, switches }]) =>
      connection.listed.flatMap((listed) =>
        "tool" in listed && isToolOn(switches, listed.name) ? listed.tool : [],
      ),
    );
  }

  /** A sentence for each server whose tools a task has to do without. The cause may hold its address, which members don't see. */
  missing(which: WhichServers): string[] {
    return this.among(which)
      .filter(([, { connection }]) => connection.status !== "connected" && connection.listed.length === 0)
      .map(
        ([name, { connection }]) =>
          `The tools of the MCP server ${name} are left out. ${which === "shared" ? "It isn't connected." : (connection.error ?? "It is still starting.")}`,
      );
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.servers.values()].map(({ connection }) => connection.close()));
  }

  private among(which: WhichServers): [string, Server][] {
    return [...this.servers].filter(([, { switches }]) => which === "all" || switches.shared);
  }
}

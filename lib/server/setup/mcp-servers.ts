import { basename } from "node:path";
import type { McpServerInfo } from "@/lib/protocol/resources";
import { storable } from "@/lib/protocol/search";
import { deleteMcpServer, listMcpServers, saveMcpServers } from "@/lib/store/configuration";
import type { McpConfig } from "@/lib/tools/mcp/config";
import { McpPool } from "@/lib/tools/mcp/pool";
import type { Tool } from "@/lib/tools/tool";
import type { Core } from "../core";

export class McpServers {
  private readonly pool = new McpPool();

  constructor(private readonly core: Core) {}

  async tools(options?: { retry: boolean }): Promise<Tool[]> {
    const configs = new Map<string, McpConfig>();
    for (const { name, sealed_config } of await listMcpServers(this.core.db)) {
      const config = this.core.vault.unseal(sealed_config);
      if (config) configs.set(name, JSON.parse(config));
    }
    return this.pool.sync(configs, options);
  }

  async list(): Promise<McpServerInfo[]> {
    return (await listMcpServers(this.core.db)).map(({ name, transport, target, sealed_config }) => {
      const { status = "unused", error, tools = [] } = this.pool.get(name) ?? {};
      const info = {
        name,
        transport,
        target,
        status,
        error,
        tools: tools.map((tool) => tool.definition.name),
      };
      return sealed_config
        ? info
        : { ...info, status: "failed", error: "Its settings weren't restored. Add it again." };
    });
  }

  /** Adds or replaces servers, and connects to all that aren't connected. */
  async save(configs: Record<string, McpConfig>): Promise<McpServerInfo[]> {
    const rows = Object.entries(configs)
      .filter(([, config]) => !config.disabled)
      .map(([name, config]) => ({
        name,
        sealed_config: this.core.vault.seal(JSON.stringify(config)),
        ...("command" in config
          ? { transport: "stdio" as const, target: storable(basename(config.command.split(" ")[0] ?? "")) }
          : { transport: "http" as const, target: new URL(config.url).host }),
      }));
    await saveMcpServers(this.core.db, rows);
    await this.tools({ retry: true });
    return this.list();
  }

  async delete(name: string): Promise<void> {
    await deleteMcpServer(this.core.db, name);
    await this.tools();
  }

  close(): Promise<void> {
    return this.pool.close();
  }
}

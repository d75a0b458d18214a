import { basename } from "node:path";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { storable } from "@/lib/common/search-terms";
import { invalid, notFound, Refused } from "@/lib/protocol/errors";
import type { McpServerInfo } from "@/lib/protocol/resources";
import { deleteMcpServer, saveMcpServers } from "@/lib/store/configuration/settings";
import type { McpServerRow } from "@/lib/store/configuration/snapshot";
import { isToolOn, type McpChanges, type McpConfig, secretsOf } from "@/lib/tools/mcp/config";
import { toolPrefix } from "@/lib/tools/mcp/names";
import { McpPool } from "@/lib/tools/mcp/pool";
import type { ExtraTools } from "@/lib/tools/pipeline/toolbox";
import { readEnvFile } from "../config/config";
import type { Services } from "../services";
import type { Configuration, Snapshot } from "./configuration";

export class McpServers {
  private readonly pool: McpPool;
  private readonly following = new KeyedLock();
  private followed: Snapshot | undefined;

  constructor(
    private readonly services: Services,
    private readonly configuration: Configuration,
  ) {
    this.pool = new McpPool(() => ({
      variables: { ...readEnvFile(services.config.envFile), ...process.env },
    }));
    services.signals.listen((topic) => {
      if (topic === "all") this.followSettings().catch(() => {});
    });
  }

  /** The tools for a task that is starting, which has just caught up with the configuration. */
  async forTask(): Promise<ExtraTools> {
    const { pool } = this;
    await this.followLatest();
    await pool.connect("later");
    return {
      current: (which) => pool.tools(which),
      missing: (which) => pool.missing(which),
      refresh: () => this.followSettings().then(() => pool.connect()),
    };
  }

  async list(): Promise<McpServerInfo[]> {
    return (await this.configuration.current()).mcpServers.map(({ name, transport, target, config }) => {
      const { status = "unused", error, listed = [] } = this.pool.get(name) ?? {};
      const isOn = (tool: string): boolean => isToolOn(config ?? {}, tool);
      return {
        name,
        transport,
        target,
        status: config ? (config.disabled ? "disabled" : status) : "failed",
        shared: config?.shared ?? false,
        error: config ? error : "Its settings weren't restored. Add it again.",
        tools: listed.flatMap((entry) =>
          "tool" in entry && isOn(entry.name) ? entry.tool.definition.name : [],
        ),
        listed_tools: listed.map(({ name: own, description, ...entry }) => ({
          name: own,
          description,
          ...("problem" in entry ? { enabled: false, problem: entry.problem } : { enabled: isOn(own) }),
        })),
        secret_names: Object.keys(config ? secretsOf(config) : {}),
      };
    });
  }

  async listForMembers(): Promise<McpServerInfo[]> {
    const servers = (await this.list()).filter(({ shared }) => shared);
    return servers.map((server) => ({ ...server, target: "", error: undefined, secret_names: [] }));
  }

  /** By its name alone, so that no connection is needed. A name that two servers could have counts only if both are shared. */
  async isSharedTool(name: string): Promise<boolean> {
    const { mcpServers } = await this.configuration.current();
    const servers = mcpServers.filter((server) => name.startsWith(toolPrefix(server.name)));
    return servers.length > 0 && servers.every(({ config }) => config?.shared);
  }

  /** Adds or replaces servers, and connects to all that aren't connected. */
  async save(configs: Record<string, McpConfig>): Promise<McpServerInfo[]> {
    await saveMcpServers(
      this.services.db,
      Object.entries(configs).map(([name, config]) => this.rowOf(name, config)),
    );
    await this.changed("now");
    return this.list();
  }

  async update(name: string, changes: McpChanges): Promise<McpServerInfo[]> {
    const stored = (await this.configuration.current()).mcpServers.find(
      (other) => other.name === name,
    )?.config;
    if (!stored) throw notFound("MCP server");
    await saveMcpServers(this.services.db, [this.rowOf(name, withChanges(stored, changes))]);
    await this.changed();
    return this.list();
  }

  async delete(name: string): Promise<void> {
    await deleteMcpServer(this.services.db, name, toolPrefix);
    this.services.signals.send("all");
    await this.followSettings();
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async changed(retry?: "now"): Promise<void> {
    this.services.signals.send("all");
    await this.followSettings();
    await this.pool.connect(retry);
  }

  private async followSettings(): Promise<void> {
    await this.configuration.current();
    await this.followLatest();
  }

  /** One at a time, so that an older snapshot can't bring back a removed server. */
  private followLatest(): Promise<void> {
    return this.following.hold("", async () => {
      const { latest } = this.configuration;
      if (latest === this.followed) return;
      await this.pool.follow(
        new Map(latest.mcpServers.flatMap(({ name, config }) => (config ? [[name, config]] : []))),
      );
      this.followed = latest;
    });
  }

  private rowOf(name: string, config: McpConfig): McpServerRow {
    const { command, url = "" } = config;
    return {
      name,
      sealed_config: this.services.vault.seal(JSON.stringify(config)),
      transport: command ? "stdio" : "http",
      target: storable(command ? basename(command.split(" ")[0] ?? "") : hostOf(url)),
    };
  }
}

/** An address that holds a variable may not parse until that is filled in. */
function hostOf(url: string): string {
  return URL.parse(url)?.host ?? /^(?:https?:\/\/)?(?:[^/]*@)?([^/?]*)/i.exec(url)?.[1] ?? "";
}

/** Stored headers are only ever sent to the server that they were entered for. */
function withChanges(stored: McpConfig, { env, headers, disabled_tools, ...changes }: McpChanges): McpConfig {
  if (stored.command ? changes.url : changes.command)
    throw invalid("A server can't change between a command and a URL. Add it again instead.");
  const originOf = (url = ""): string => URL.parse(url)?.origin ?? url;
  const kept = Object.keys(stored.headers ?? {}).filter((header) => headers?.[header] === undefined);
  if (changes.url && originOf(changes.url) !== originOf(stored.url) && kept.length > 0)
    throw new Refused(
      400,
      "key_required",
      `The address is that of another server, so enter ${kept.join(", ")} again.`,
    );
  const merged = (
    old: Record<string, string> | undefined,
    changed: McpChanges["env"],
  ): Record<string, string> | undefined =>
    changed
      ? Object.fromEntries(
          Object.entries({ ...old, ...changed }).flatMap(([key, value]) =>
            value === null ? [] : [[key, value]],
          ),
        )
      : old;
  return {
    ...stored,
    ...changes,
    env: merged(stored.env, env),
    headers: merged(stored.headers, headers),
    ...(disabled_tools && { disabledTools: disabled_tools, includeTools: undefined }),
  };
}

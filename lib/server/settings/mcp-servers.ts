import { basename } from "node:path";
import { storable } from "@/lib/common/search-terms";
import { invalid, notFound, Refused } from "@/lib/protocol/errors";
import type { McpServerInfo } from "@/lib/protocol/resources";
import {
  deleteMcpServer,
  listMcpServers,
  type McpServerRow,
  saveMcpServers,
} from "@/lib/store/configuration/settings";
import { isToolOn, type McpChanges, type McpConfig, secretsOf } from "@/lib/tools/mcp/config";
import { toolPrefix } from "@/lib/tools/mcp/names";
import { McpPool } from "@/lib/tools/mcp/pool";
import type { ExtraTools } from "@/lib/tools/pipeline/pipeline";
import { readEnvFile } from "../config/config";
import type { Services } from "../services";

export class McpServers {
  private readonly pool: McpPool;
  /** One at a time, so that an older reading of the settings can't bring back a removed server. */
  private following: Promise<unknown> = Promise.resolve();

  constructor(private readonly services: Services) {
    this.pool = new McpPool(() => ({
      variables: { ...readEnvFile(services.config.envFile), ...process.env },
    }));
    services.signals.listen((topic) => {
      if (topic === "all") this.followSettings().catch(() => {});
    });
  }

  /** The tools for a task that is starting. */
  async forTask(): Promise<ExtraTools> {
    const { pool } = this;
    await this.followSettings();
    await pool.connect("later");
    return {
      current: () => pool.tools(),
      missing: () => pool.missing(),
      refresh: () => this.followSettings().then(() => pool.connect()),
    };
  }

  async list(): Promise<McpServerInfo[]> {
    return (await listMcpServers(this.services.db)).map((row) => {
      const { name, transport, target } = row;
      const config = this.configOf(row);
      const { status = "unused", error, listed = [] } = this.pool.get(name) ?? {};
      const isOn = (tool: string): boolean => isToolOn(config ?? {}, tool);
      return {
        name,
        transport,
        target,
        status: config ? (config.disabled ? "disabled" : status) : "failed",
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
    const row = (await listMcpServers(this.services.db)).find((other) => other.name === name);
    const stored = row && this.configOf(row);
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

  private followSettings(): Promise<void> {
    const done = this.following.then(async () => {
      const configs = new Map<string, McpConfig>();
      for (const row of await listMcpServers(this.services.db)) {
        const config = this.configOf(row);
        if (config) configs.set(row.name, config);
      }
      await this.pool.follow(configs);
    });
    this.following = done.catch(() => {});
    return done;
  }

  private configOf({ sealed_config }: McpServerRow): McpConfig | undefined {
    const json = this.services.vault.unseal(sealed_config);
    return json === undefined ? undefined : JSON.parse(json);
  }

  private rowOf(name: string, config: McpConfig): Omit<McpServerRow, "created_at"> {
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

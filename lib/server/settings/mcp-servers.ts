import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { storable } from "@/lib/common/search-terms";
import { invalid, Refused } from "@/lib/protocol/errors";
import type { McpServerInfo } from "@/lib/protocol/resources";
import { changeMcpServer, deleteMcpServer, saveMcpServers } from "@/lib/store/configuration/mcp-servers";
import type { McpServerRow } from "@/lib/store/configuration/snapshot";
import {
  isToolOn,
  type McpChanges,
  type McpConfig,
  secretsOf,
  withLeadingVariables,
} from "@/lib/tools/mcp/config";
import { toolPrefix } from "@/lib/tools/mcp/names";
import { McpPool } from "@/lib/tools/mcp/pool";
import type { ExtraTools } from "@/lib/tools/pipeline/toolbox";
import { readEnvFile } from "../config/config";
import type { Services } from "../services";
import type { Configuration, Snapshot } from "./configuration";

const LOCKED =
  "Its settings are locked, because another secret sealed them. Start Weft with that secret, or add it again.";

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
        target: config ? targetOf(config) : target,
        status: config ? (config.disabled ? "disabled" : status) : "failed",
        shared: config?.shared ?? false,
        error: config ? error : LOCKED,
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
    const known = (await this.configuration.current()).mcpServers;
    const isSame = (name: string, config: McpConfig): boolean =>
      known.some(
        (server) =>
          server.name === name && isDeepStrictEqual(server.config, JSON.parse(JSON.stringify(config))),
      );
    await saveMcpServers(
      this.services.db,
      Object.entries(configs).map(([name, config]) => ({
        row: this.rowOf(name, config),
        keepsRules: isSame(name, config),
      })),
      toolPrefix,
    );
    await this.changed("now");
    return this.list();
  }

  async update(name: string, changes: McpChanges): Promise<McpServerInfo[]> {
    await changeMcpServer(
      this.services.db,
      name,
      (sealed) => {
        const json = this.services.vault.unseal(sealed);
        if (!json) throw new Refused(409, "locked", LOCKED);
        const stored = withLeadingVariables<McpConfig>(JSON.parse(json));
        const next = withLeadingVariables(withChanges(stored, changes));
        if (stored.command && !next.command)
          throw invalid("command holds only variables: add the program after them.");
        return {
          row: this.rowOf(name, next),
          keepsRules: isDeepStrictEqual(identityOf(stored), identityOf(next)),
        };
      },
      toolPrefix,
    );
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
    return {
      name,
      sealed_config: this.services.vault.seal(JSON.stringify(config)),
      transport: config.command ? "stdio" : "http",
      target: storable(targetOf(config)),
    };
  }
}

function targetOf({ command, url = "" }: McpConfig): string {
  return command ? basename(command.split(" ")[0] ?? "") : hostOf(url);
}

/** What makes it this server. A rule that a person gave for one server says nothing about the next under its name. */
function identityOf({ command, args = [], cwd, url }: McpConfig): unknown[] {
  return [command, args, cwd, url];
}

/** An address that holds a variable may not parse until that is filled in. */
function hostOf(url: string): string {
  return URL.parse(url)?.host ?? /^(?:https?:\/\/)?(?:[^/]*@)?([^/?]*)/i.exec(url)?.[1] ?? "";
}

/** Stored headers are only ever sent to the server that they were entered for. */
function withChanges(
  stored: McpConfig,
  { env, headers, disabled_tools, tools, ...changes }: McpChanges,
): McpConfig {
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
  const changed = {
    ...stored,
    ...changes,
    env: merged(stored.env, env),
    headers: merged(stored.headers, headers),
    ...(disabled_tools && { disabledTools: disabled_tools, includeTools: undefined }),
  };
  if (!tools) return changed;
  const switched = (isOn: boolean): string[] => Object.keys(tools).filter((tool) => tools[tool] === isOn);
  const others = (list: string[] = []): string[] => list.filter((tool) => !Object.hasOwn(tools, tool));
  return {
    ...changed,
    disabledTools: [...others(changed.disabledTools), ...switched(false)],
    includeTools: changed.includeTools && [...others(changed.includeTools), ...switched(true)],
  };
}

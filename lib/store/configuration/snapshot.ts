import { sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import type { mcpServers, providers, rules } from "@/db/schema";
import type { Settings } from "@/lib/protocol/resources";
import type { WebSearchChoice } from "@/lib/protocol/web-search";
import { PERSON, type Person } from "../people/users";

/** A subquery, for statements that bring the version along. */
export const CONFIGURATION_VERSION = "(select version from configuration where singleton)";

const DEFAULTS: Settings = {
  default_model: null,
  default_approval_mode: "ask-writes",
  system_prompt: null,
  max_cost: null,
};

type RowOf<Table extends { $inferSelect: object }> = Omit<Table["$inferSelect"], "created_at">;

export type ProviderRow = RowOf<typeof providers>;
export type McpServerRow = RowOf<typeof mcpServers>;
export type RuleRow = RowOf<typeof rules>;

export interface StoredWebSearch {
  service: WebSearchChoice["service"];
  sealed_key: string | null;
}

export interface StoredConfiguration {
  version: number;
  settings: Settings;
  webSearch?: StoredWebSearch | null;
  providers: ProviderRow[];
  mcpServers: McpServerRow[];
  rules: RuleRow[];
  people: Person[];
}

export async function readConfigurationVersion(db: Db): Promise<number | undefined> {
  const [row] = await db.execute<{ version: number }>(sql.raw(`select ${CONFIGURATION_VERSION} as version`));
  return row?.version;
}

/** One statement, so that the version is that of what was read. */
export async function readConfiguration(db: Db): Promise<StoredConfiguration> {
  const [row] = await db.execute<
    Omit<StoredConfiguration, "settings"> & { settings: Record<string, string> }
  >(sql`
    select version,
      (select coalesce(json_object_agg(key, value), '{}') from settings) as settings,
      (select coalesce(json_agg(providers order by created_at, name), '[]') from providers) as providers,
      (select coalesce(json_agg(mcp_servers order by name), '[]') from mcp_servers) as "mcpServers",
      (select coalesce(json_agg(rules), '[]') from rules) as rules,
      (select json_agg(person) from (select ${sql.raw(Object.keys(PERSON).join())} from users) as person) as people
    from configuration`);
  if (!row) throw new Error("The configuration's row is missing.");
  const stored = Object.entries(row.settings).map(([key, value]) => [key, JSON.parse(value)]);
  const { web_search, ...settings } = Object.fromEntries(stored.filter(([, value]) => value !== null));
  return { ...row, settings: { ...DEFAULTS, ...settings }, webSearch: web_search };
}

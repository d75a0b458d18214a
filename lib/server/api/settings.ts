import { z } from "zod";
import {
  label,
  newProvider,
  providerChanges,
  providerProbe,
  providerTest,
  settingsChanges,
} from "@/lib/protocol/requests";
import {
  listedModels,
  mcpServerInfo,
  modelTest,
  presetInfo,
  providerInfo,
  rule,
  settingsInfo,
} from "@/lib/protocol/resources";
import { mcpChanges, mcpConfig } from "@/lib/tools/mcp/config";
import { uuid } from "./fields";
import { operation } from "./operation";

const named = { name: label };
const oneProvider = z.object({ provider: providerInfo });
const allServers = z.object({ servers: z.array(mcpServerInfo) });

export const listProviders = operation(
  {
    method: "GET",
    path: "/api/providers",
    summary: "List providers and presets, without keys",
    reply: z.object({ providers: z.array(providerInfo), presets: z.array(presetInfo) }),
  },
  (_, { providers }) => providers.list(),
);

export const createProvider = operation(
  {
    method: "POST",
    path: "/api/providers",
    summary: "Add a provider",
    body: newProvider,
    status: 201,
    reply: oneProvider,
  },
  async ({ body }, { providers }) => ({ provider: await providers.create(body) }),
);

export const updateProvider = operation(
  {
    method: "PATCH",
    path: "/api/providers/{name}",
    summary: "Change a provider; an empty api_key removes the key",
    params: named,
    body: providerChanges,
    reply: oneProvider,
  },
  async ({ params, body }, { providers }) => ({ provider: await providers.update(params.name, body) }),
);

export const deleteProvider = operation(
  {
    method: "DELETE",
    path: "/api/providers/{name}",
    summary: "Remove a provider",
    params: named,
    status: 204,
  },
  ({ params }, { providers }) => providers.delete(params.name),
);

export const probeModels = operation(
  {
    method: "POST",
    path: "/api/probes/models",
    summary: "Ask a provider, saved or not, for its models",
    body: providerProbe,
    reply: listedModels,
  },
  ({ body }, { providers }) => providers.listModels(body),
);

export const probeReply = operation(
  {
    method: "POST",
    path: "/api/probes/reply",
    summary: "Test a provider, saved or not, with the request that a new chat would send",
    body: providerTest,
    reply: modelTest,
  },
  ({ body }, { providers }) => providers.test(body),
);

export const getSettings = operation(
  {
    method: "GET",
    path: "/api/settings",
    summary: "Read the default model and the system prompt",
    reply: settingsInfo,
  },
  (_, { preferences }) => preferences.read(),
);

export const updateSettings = operation(
  {
    method: "PATCH",
    path: "/api/settings",
    summary: "Change settings; null restores a default",
    body: settingsChanges,
    reply: settingsInfo,
  },
  ({ body }, { preferences }) => preferences.update(body),
);

export const listRules = operation(
  {
    method: "GET",
    path: "/api/rules",
    summary: "List the always-allow rules",
    reply: z.object({ rules: z.array(rule) }),
  },
  async (_, { preferences }) => ({ rules: await preferences.rules() }),
);

export const deleteRule = operation(
  {
    method: "DELETE",
    path: "/api/rules/{rule_id}",
    summary: "Revoke a rule",
    params: { rule_id: uuid },
    status: 204,
  },
  ({ params }, { preferences }) => preferences.revokeRule(params.rule_id),
);

export const listMcpServers = operation(
  {
    method: "GET",
    path: "/api/mcp-servers",
    summary: "List MCP servers, without their secrets",
    reply: allServers,
  },
  async (_, { mcpServers }) => ({ servers: await mcpServers.list() }),
);

export const saveMcpServers = operation(
  {
    method: "POST",
    path: "/api/mcp-servers",
    summary: "Add or replace MCP servers, and connect to any that aren't connected",
    body: z.object({ mcpServers: z.record(label, mcpConfig) }),
    status: 201,
    reply: allServers,
  },
  async ({ body }, { mcpServers }) => ({ servers: await mcpServers.save(body.mcpServers) }),
);

export const updateMcpServer = operation(
  {
    method: "PATCH",
    path: "/api/mcp-servers/{name}",
    summary: "Change an MCP server or switch its tools, keeping its stored secrets",
    params: named,
    body: mcpChanges,
    reply: allServers,
  },
  async ({ params, body }, { mcpServers }) => ({ servers: await mcpServers.update(params.name, body) }),
);

export const deleteMcpServer = operation(
  {
    method: "DELETE",
    path: "/api/mcp-servers/{name}",
    summary: "Remove an MCP server, with the rules for its tools",
    params: named,
    status: 204,
  },
  ({ params }, { mcpServers }) => mcpServers.delete(params.name),
);

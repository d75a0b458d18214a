import type { Effect } from "./effect";
import type { Sandbox } from "./sandbox/sandbox";
import type { Confinement } from "./tool";

export const NO_NETWORK = "Members get the network only if an admin allows it for them.";

export function whyNoCommands({ cannotConfine }: Sandbox): string | undefined {
  return (
    cannotConfine &&
    `Members' commands run only in the sandbox, and this server has none: ${cannotConfine}. So they have no commands until an admin mends that.`
  );
}

/** Why a call with this effect can't be made for a member. An admin decides on MCP servers by sharing them. */
export function whyRefused(
  { runs, reaches, leavesSandbox }: Effect,
  { network }: Confinement,
  sandbox: Sandbox,
): string | undefined {
  if (leavesSandbox) return "Members' commands never run outside the sandbox.";
  const needsNetwork = reaches !== undefined && reaches !== "mcp_server";
  return (runs && whyNoCommands(sandbox)) ?? (needsNetwork && !network ? NO_NETWORK : undefined);
}

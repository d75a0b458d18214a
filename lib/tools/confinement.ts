import { parseObject } from "@/lib/common/json";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import type { Sandbox } from "./sandbox/sandbox";
import type { Confinement, Tool } from "./tool";

const NO_NETWORK = "Members get the network only if an admin allows it for them.";

export function whyNoCommands({ cannotConfine }: Sandbox): string | undefined {
  return (
    cannotConfine &&
    `Members' commands run only in the sandbox, and this server has none: ${cannotConfine}. So they have no commands until an admin mends that.`
  );
}

/** Why a member isn't offered a tool. */
export function whyWithheld(
  { traits }: Tool,
  { network }: Confinement,
  sandbox: Sandbox,
): string | undefined {
  if (traits.includes("network") && !network) return NO_NETWORK;
  return traits.includes("process") ? whyNoCommands(sandbox) : undefined;
}

/** Why a call of a tool can't be made for a member. */
export function whyRefused(
  call: ToolCall,
  tool: Tool,
  confinement: Confinement,
  sandbox: Sandbox,
): string | undefined {
  const wantsNetwork = tool.traits.includes("process") && Boolean(parseObject(argumentsToRun(call))?.network);
  return (
    whyWithheld(tool, confinement, sandbox) ?? (wantsNetwork && !confinement.network ? NO_NETWORK : undefined)
  );
}

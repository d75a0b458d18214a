import type { RuleScope } from "@/lib/protocol/events";
import { parseObject } from "@/lib/protocol/json";
import type { ToolCall, Verdict } from "@/lib/protocol/messages";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { BUILT_IN_TOOLS } from "./built-in";
import { prefixCovers, suggestPrefix } from "./commands/prefixes";
import { EXEC_COMMAND } from "./exec-command";

/** The verdict that needs no person, if there is one. */
export function decideAutomatically(
  call: ToolCall,
  mode: ApprovalMode,
  rules: RuleScope[],
): Verdict | undefined {
  if (mode === "deny-all") return { decision: "deny", by: "mode" };
  const isReadOnly = BUILT_IN_TOOLS.get(call.name)?.traits.includes("read_only");
  if (mode === "allow-all" || (mode === "ask-writes" && isReadOnly)) return { decision: "allow", by: "mode" };
  return rules.some((rule) => covers(rule, call)) ? { decision: "allow", by: "rule" } : undefined;
}

/** The rule that "always allow" would store for a call. A compound command has none. */
export function offeredRule(call: ToolCall): RuleScope | undefined {
  if (call.name !== EXEC_COMMAND) return { tool: call.name, command_prefix: null, network: false };
  const { cmd, network } = commandOf(call);
  const command_prefix = suggestPrefix(cmd);
  return command_prefix ? { tool: call.name, command_prefix, network } : undefined;
}

function covers(rule: RuleScope, call: ToolCall): boolean {
  if (rule.tool !== call.name) return false;
  if (call.name !== EXEC_COMMAND) return true;
  const { cmd, network } = commandOf(call);
  return (rule.network || !network) && prefixCovers(rule.command_prefix ?? "", cmd);
}

function commandOf(call: ToolCall): { cmd: string; network: boolean } {
  const input = parseObject(call.arguments);
  return { cmd: String(input?.cmd), network: Boolean(input?.network) };
}

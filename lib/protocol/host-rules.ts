import type { RuleScope } from "./events";

/** The tool under which a rule opens its host, for commands and the agent's browser alike. */
const TOOL = "exec_command";

export function hostRule(host: string): RuleScope {
  return { tool: TOOL, command_prefix: null, network: false, host };
}

/** The hosts and groups that these rules open. */
export function hostsOfRules(rules: RuleScope[]): string[] {
  return rules.flatMap(({ tool, host }) => (tool === TOOL && host) || []);
}

import { posix } from "node:path";
import { PROPOSE_PLAN } from "@/lib/protocol/choices";
import type { HostGroupInfo, RuleScope } from "@/lib/protocol/events";
import { hostRule, hostsOfRules } from "@/lib/protocol/host-rules";
import { isAmong } from "@/lib/protocol/hosts";
import type { Verdict } from "@/lib/protocol/messages";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { harmlessPrefixLength } from "../commands/harmless";
import { type SimpleCommand, simpleCommands, unquote } from "../commands/parse";
import { type Effect, namedHosts, withoutHosts, writesFiles } from "../effect";
import { expandGroups } from "../network/host-groups";
import { whyNotWhilePlanning } from "./planning";

/** Programs that run what is piped into them, so that their own words say nothing of what happens. */
const RUNS_INPUT =
  /^(.*\/)?((ba|z|da|k|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|xargs|parallel|env|sudo|doas|ssh|psql|mysql|sqlite3|patch|tee)$/;

/** The verdict that needs no person, if there is one. */
export function decideAutomatically(
  tool: string,
  effect: Effect,
  mode: ApprovalMode,
  rules: RuleScope[],
): Verdict | undefined {
  if (mode === "deny-all") return { decision: "deny", by: "mode" };
  // A call that was waiting when the mode became `plan`.
  const unplanned = mode === "plan" && whyNotWhilePlanning(effect);
  if (unplanned) return { decision: "deny", by: "mode", reason: unplanned.message };
  if (effect.leavesSandbox || tool === PROPOSE_PLAN || (mode === "plan" && writesFiles(effect)))
    return undefined;
  if (mode === "allow-all" || effect.speaks === "tells") return { decision: "allow", by: "mode" };
  if (effect.speaks === "asks") return undefined;
  // Ending one of the chat's own jobs takes nothing from anyone, so it runs unasked as reading does.
  if (mode !== "always-ask" && !writesFiles(effect) && !effect.reaches)
    return { decision: "allow", by: "mode" };
  return isCovered(effect, rulesOf(tool, rules)) ? { decision: "allow", by: "rule" } : undefined;
}

/** The rules that "always allow" would store: one for each host, or else for each part of a command, that no rule covers yet. */
export function offeredRules(tool: string, effect: Effect, rules: RuleScope[] = []): RuleScope[] {
  const { speaks, runs, reaches, leavesSandbox } = effect;
  if (speaks || leavesSandbox) return [];
  if (namedHosts(effect).length > 0) return namedHosts(effect).map(hostRule);
  const anyCall = { tool, command_prefix: null, network: false };
  if (!runs)
    return [typeof reaches === "object" && "host" in reaches ? { ...anyCall, host: reaches.host } : anyCall];
  const [stored, parts, network] = [rulesOf(tool, rules), partsOf(runs), reaches !== undefined];
  const open = parts.filter((part) => !stored.some((rule) => covers(rule, part, network)));
  const offered = open.map((part): RuleScope => {
    const length = harmlessPrefixLength(part.words);
    const command_prefix = part.words.slice(0, length).join(" ");
    return length
      ? { tool, command_prefix, network, further_arguments: "harmless" }
      : { tool, command_prefix, network, further_arguments: "none", workdir: part.workdir };
  });
  const distinct = [...new Map(offered.map((rule) => [JSON.stringify(rule), rule])).values()];
  return isCovered(effect, [...stored, ...distinct]) ? distinct : [];
}

/** What still has to be allowed of a call, given the hosts that rules open. */
export function beyondOpenHosts(effect: Effect, rules: RuleScope[], groups: HostGroupInfo[]): Effect {
  const remembered = hostsOfRules(rules);
  const open = [...remembered, ...expandGroups(remembered, groups)];
  return withoutHosts(effect, (host) => isAmong(host, open));
}

function rulesOf(tool: string, rules: RuleScope[]): RuleScope[] {
  return rules.filter((rule) => rule.tool === tool);
}

function isCovered({ runs, reaches }: Effect, rules: RuleScope[]): boolean {
  if (rules.length === 0) return false;
  if (!runs)
    return (
      typeof reaches !== "object" || ("host" in reaches && rules.some(({ host }) => host === reaches.host))
    );
  const parts = partsOf(runs);
  return (
    parts.length > 0 && parts.every((part) => rules.some((rule) => covers(rule, part, reaches !== undefined)))
  );
}

function covers(rule: RuleScope, { words, workdir, readsPipe }: SimpleCommand, network: boolean): boolean {
  const prefix = simpleCommands(rule.command_prefix ?? "", ".")?.[0]?.words;
  if ((network && !rule.network) || !prefix?.every((word, index) => word === words[index])) return false;
  if (readsPipe && words.some((word) => RUNS_INPUT.test(unquote(word))) && !harmlessPrefixLength(words))
    return false;
  if (rule.further_arguments !== "none" && harmlessPrefixLength(words)) return true;
  return workdir === (rule.workdir ?? ".") && words.length === prefix.length;
}

/** None for a command line that doesn't parse, which no rule covers. */
function partsOf({ cmd, workdir }: { cmd: string; workdir: string }): SimpleCommand[] {
  return simpleCommands(cmd, posix.join(workdir, ".").replace(/(?<=.)\/$/, "")) ?? [];
}

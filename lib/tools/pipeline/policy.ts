import { posix } from "node:path";
import { parseObject } from "@/lib/common/json";
import { ASK_USER } from "@/lib/protocol/choices";
import type { RuleScope } from "@/lib/protocol/events";
import { argumentsToRun, type ToolCall, type Verdict } from "@/lib/protocol/messages";
import type { ApprovalMode } from "@/lib/protocol/resources";
import { BUILT_IN_TOOLS } from "../built-in";
import { harmlessPrefixLength } from "../commands/harmless";
import { type SimpleCommand, simpleCommands, unquote } from "../commands/parse";
import { EXEC_COMMAND } from "../exec-command";
import { WEB_FETCH } from "../web-fetch";

/** Programs that run what is piped into them, so that their own words say nothing of what happens. */
const RUNS_INPUT =
  /^(.*\/)?((ba|z|da|k|fi)?sh|python[\d.]*|node|deno|bun|perl|ruby|php|xargs|parallel|env|sudo|doas|ssh|psql|mysql|sqlite3|patch|tee)$/;

/** The verdict that needs no person, if there is one. */
export function decideAutomatically(
  call: ToolCall,
  mode: ApprovalMode,
  rules: RuleScope[],
  sandboxed: boolean,
): Verdict | undefined {
  if (mode === "deny-all") return { decision: "deny", by: "mode" };
  if (call.name === ASK_USER && mode !== "allow-all") return undefined;
  const onlySpeaks = BUILT_IN_TOOLS.get(call.name)?.traits.includes("conversation");
  if (mode === "allow-all" || onlySpeaks || (mode !== "always-ask" && onlyReads(call, sandboxed)))
    return { decision: "allow", by: "mode" };
  return isCovered(
    call,
    rules.filter(({ tool }) => tool === call.name),
  )
    ? { decision: "allow", by: "rule" }
    : undefined;
}

function onlyReads(call: ToolCall, sandboxed: boolean): boolean {
  if (call.name !== EXEC_COMMAND) return BUILT_IN_TOOLS.get(call.name)?.traits.includes("read_only") ?? false;
  const input = parseObject(argumentsToRun(call));
  return sandboxed && input?.access === "read" && !input.network;
}

/** The rules that "always allow" would store: one for each part of a command that no rule covers yet. */
export function offeredRules(call: ToolCall, stored: RuleScope[] = []): RuleScope[] {
  if (call.name === ASK_USER) return [];
  const anyCall = { tool: call.name, command_prefix: null, network: false };
  if (call.name === WEB_FETCH) return [{ ...anyCall, host: hostOf(call) }];
  if (call.name !== EXEC_COMMAND) return [anyCall];
  const { parts, network } = commandOf(call);
  const open = parts.filter((part) => !stored.some((rule) => covers(rule, part, network)));
  const rules = open.map((part): RuleScope => {
    const length = harmlessPrefixLength(part.words);
    const command_prefix = part.words.slice(0, length).join(" ");
    return length
      ? { tool: call.name, command_prefix, network, further_arguments: "harmless" }
      : { tool: call.name, command_prefix, network, further_arguments: "none", workdir: part.workdir };
  });
  const distinct = [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
  return isCovered(call, [...stored, ...distinct]) ? distinct : [];
}

function isCovered(call: ToolCall, rules: RuleScope[]): boolean {
  if (call.name === WEB_FETCH) return rules.some(({ host }) => host === hostOf(call));
  if (rules.length === 0 || call.name !== EXEC_COMMAND) return rules.length > 0;
  const { parts, network } = commandOf(call);
  return parts.length > 0 && parts.every((part) => rules.some((rule) => covers(rule, part, network)));
}

function covers(rule: RuleScope, { words, workdir, readsPipe }: SimpleCommand, network: boolean): boolean {
  const prefix = simpleCommands(rule.command_prefix ?? "", ".")?.[0]?.words;
  if (
    rule.tool !== EXEC_COMMAND ||
    (network && !rule.network) ||
    !prefix?.every((word, index) => word === words[index])
  )
    return false;
  if (readsPipe && words.some((word) => RUNS_INPUT.test(unquote(word))) && !harmlessPrefixLength(words))
    return false;
  if (rule.further_arguments !== "none" && harmlessPrefixLength(words)) return true;
  return workdir === (rule.workdir ?? ".") && words.length === prefix.length;
}

function hostOf(call: ToolCall): string {
  return new URL(String(parseObject(argumentsToRun(call))?.url).trim()).host;
}

function commandOf(call: ToolCall): { parts: SimpleCommand[]; network: boolean } {
  const input = parseObject(argumentsToRun(call));
  const workdir = posix.join(String(input?.workdir || "."), ".");
  return {
    parts: simpleCommands(String(input?.cmd), workdir.replace(/(?<=.)\/$/, "")) ?? [],
    network: Boolean(input?.network),
  };
}

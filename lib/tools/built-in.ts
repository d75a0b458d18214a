import { parseObject } from "@/lib/common/json";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import { askUser } from "./ask-user";
import { editFile } from "./edit-file";
import { type Effect, MCP_EFFECT } from "./effect";
import { execCommand } from "./exec-command";
import { jobOutput, stopJob } from "./jobs";
import { loadTools } from "./load-tools";
import { proposePlan } from "./propose-plan";
import { readFile } from "./read-file";
import { runSubagent } from "./run-subagent";
import { searchFiles } from "./search-files";
import type { Tool } from "./tool";
import { updateTodos } from "./update-todos";
import { useBrowser } from "./use-browser";
import { useSkill } from "./use-skill";
import { webFetch } from "./web-fetch";
import { webSearch } from "./web-search";
import { writeFile } from "./write-file";

export const BUILT_IN_TOOLS = new Map<string, Tool>(
  [
    readFile,
    searchFiles,
    writeFile,
    editFile,
    execCommand,
    runSubagent,
    jobOutput,
    stopJob,
    webFetch,
    updateTodos,
    askUser,
    useSkill,
    useBrowser,
    webSearch,
    proposePlan,
    loadTools,
  ].map((tool) => [tool.definition.name, tool]),
);

/** What a call does on this server. Only a sandbox holds a command to what it declares to write and reach. */
export function effectOf(call: ToolCall, sandbox: { active: boolean }): Effect {
  const effect = BUILT_IN_TOOLS.get(call.name)?.effect(parseObject(argumentsToRun(call)) ?? {}) ?? MCP_EFFECT;
  if (!effect.runs || sandbox.active) return effect;
  return { ...effect, writes: "anything", reaches: effect.reaches && "network" };
}

import { shapeOfArguments } from "@/lib/common/json-schema";
import type { Problem } from "@/lib/engine/ports";
import { argumentsToRun, type ToolCall } from "@/lib/protocol/messages";
import { didYouMean } from "../near-miss";
import { coerce, unknownArguments } from "./arguments";
import { argumentsWhilePlanning } from "./planning";
import type { Toolbox } from "./toolbox";

/** The arguments as they are going to run, if that differs from how they were written. */
export function normalize(call: ToolCall, toolbox: Toolbox): string | undefined {
  const tool = toolbox.find(call.name);
  const written: unknown = JSON.parse(call.arguments);
  const coerced = tool && coerce(written, shapeOfArguments(tool.definition.parameters));
  const meant =
    tool &&
    JSON.stringify(toolbox.circumstances().isPlanning ? argumentsWhilePlanning(tool, coerced) : coerced);
  return meant === JSON.stringify(written) ? undefined : meant;
}

export function findProblem(call: ToolCall, toolbox: Toolbox): Problem | undefined {
  const tool = toolbox.find(call.name);
  if (!tool) {
    const names = toolbox.list().map(({ definition }) => definition.name);
    const message = `Unknown tool ${JSON.stringify(call.name)}.${didYouMean(call.name, names)} The tools are: ${names.join(", ")}.`;
    return { code: "unknown_tool", message };
  }
  const refusal = toolbox.whyRefused(call);
  if (refusal) return refusal;
  const input: unknown = JSON.parse(argumentsToRun(call));
  const problem =
    unknownArguments(input, shapeOfArguments(tool.definition.parameters)) ?? tool.findProblem(input);
  if (!problem) return undefined;
  return {
    code: "invalid_arguments",
    message: `Invalid arguments for ${call.name}: ${problem}. Mend them and call it again.`,
  };
}

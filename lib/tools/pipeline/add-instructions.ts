import { dirname } from "node:path";
import { argumentsToRun } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import { nestedInstructions } from "../project/instructions";
import type { Step } from "./step";

/** Adds a folder's `AGENTS.md` to the first output of a call that works in it. */
export const addInstructions: Step = async function* (call, { workspace, knownInstructions }, next) {
  const result = yield* next();
  const { file_path, workdir } = BUILT_IN_TOOLS.has(call.name) ? JSON.parse(argumentsToRun(call)) : Object();
  const named = file_path ? dirname(file_path) : workdir;
  const folder = named && (await workspace.resolve(named).catch(() => undefined));
  if (!folder) return result;
  const instructions = (await nestedInstructions(workspace, folder)).filter(
    ({ path }) => !knownInstructions?.has(path),
  );
  return instructions.length > 0 ? { ...result, instructions } : result;
};

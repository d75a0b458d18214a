import { dirname } from "node:path";
import { effectOf } from "../built-in";
import { namedFile } from "../effect";
import { nestedInstructions } from "../project/instructions";
import type { Step } from "./step";

/** Adds a folder's `AGENTS.md` to the first output of a call that works in it. */
export const addInstructions: Step = async function* (call, { workspace, sandbox, knownInstructions }, next) {
  const result = yield* next();
  const effect = effectOf(call, sandbox);
  const file = namedFile(effect);
  const named = file ? dirname(file) : effect.runs?.workdir;
  const folder = named && (await workspace.resolve(named).catch(() => undefined));
  if (!folder) return result;
  const instructions = (await nestedInstructions(workspace, folder)).filter(
    ({ path }) => !knownInstructions?.has(path),
  );
  return instructions.length > 0 ? { ...result, instructions } : result;
};

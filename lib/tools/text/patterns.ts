import { createContext, Script } from "node:vm";
import { describeError, errorCode } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";

const MATCH_TIMEOUT_MS = 500;
const timed = { context: createContext({}), script: new Script("work()") };

/** A pattern that backtracks without end would freeze every chat; only `vm` can interrupt it. */
export function withinTime<T>(work: () => T): T {
  try {
    timed.context.work = work;
    return timed.script.runInContext(timed.context, { timeout: MATCH_TIMEOUT_MS });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new CodedError("pattern_too_slow", "The pattern takes too long to match. Make it simpler.");
  } finally {
    timed.context.work = undefined;
  }
}

export function compilePattern(pattern: string, flags = ""): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "");
  try {
    return new RegExp(source, source === pattern || flags.includes("i") ? flags : `${flags}i`);
  } catch (error) {
    throw new CodedError(
      "invalid_arguments",
      `${describeError(error)}. To find ( [ { * + ? as they are, put a backslash before each.`,
    );
  }
}

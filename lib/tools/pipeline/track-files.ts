import { BUILT_IN_TOOLS } from "../built-in";
import type { OwnChanges } from "../files/seen";
import type { Step } from "./step";

/** Notes what a call saw of files, and what it changed of those seen before. File tools report that themselves. */
export function trackFiles(changes: OwnChanges): Step {
  return async function* ({ name }, { files }, next) {
    const recordChanges = BUILT_IN_TOOLS.get(name)?.traits.includes("files")
      ? undefined
      : await changes.watch();
    const result = yield* next();
    await recordChanges?.();
    return { ...result, file_hashes: files?.updates() };
  };
}

import { effectOf } from "../built-in";
import { opensFiles } from "../effect";
import type { OwnChanges } from "../files/seen";
import type { Step } from "./step";

/** Notes what a call saw of files, and what it changed of those seen before. File tools report that themselves. */
export function trackFiles(changes: OwnChanges): Step {
  return async function* (call, { files, sandbox }, next) {
    const recordChanges = opensFiles(effectOf(call, sandbox)) ? undefined : await changes.watch();
    const result = yield* next();
    await recordChanges?.();
    return { ...result, file_hashes: files?.updates() };
  };
}

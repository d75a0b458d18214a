import { applyChanges } from "@/lib/checkpoints/apply";
import { reversed } from "@/lib/checkpoints/compare";
import { describer, listed } from "@/lib/checkpoints/describe";
import type { Objects } from "@/lib/checkpoints/objects";
import type { Change } from "@/lib/checkpoints/path-states";
import { refusalOf } from "@/lib/checkpoints/refusals";
import { describeError } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { isUnresolved } from "./clashes";
import { isLockFile } from "./lock-files";
import { type CopyPlace, readState, type TransferResult, writeState } from "./state";
import { requireFolder } from "./trees";

/** Carries out the planned transfer, whole or not at all. It can be run again after a crash at any point. */
export function transfer(objects: Objects, { id, ...place }: CopyPlace & { id: string }): TransferResult {
  const { planned, ...state } = readState(place);
  if (state.ended?.id === id) return state.ended.result;
  const changes = planned?.id === id ? objects.record(planned.record)?.changes : undefined;
  if (!planned || !changes)
    return { changes: [], code: "restore_failed", error: "The copy is gone, so nothing was written." };

  const failure = writeWhole(objects, planned.action === "update" ? place.root : place.project, changes);
  const result = failure ?? describe(objects, changes);
  const next = failure ? {} : { base: planned.base, applies: planned.applies };
  writeState(objects, place, { ...state, ...next, ended: { id, result } });
  return result;
}

/** Returns why it failed, once it has taken back what it had written. */
function writeWhole(objects: Objects, root: string, changes: Change[]): TransferResult | undefined {
  let failure: TransferResult;
  try {
    requireFolder(root);
    const skipped = applyChanges(objects, root, changes);
    if (skipped.length === 0) return undefined;
    const conflicts = skipped.slice(0, LIMITS.changesInUndo);
    failure = {
      changes: [],
      conflicts,
      code: "file_changed",
      error: refusalOf("just_changed", skipped).message,
    };
  } catch (error) {
    failure = { changes: [], code: "restore_failed", error: `${describeError(error)} Nothing was changed.` };
  }
  try {
    requireFolder(root);
    applyChanges(objects, root, changes.map(reversed));
    return failure;
  } catch (error) {
    const message = `${describeError(error)} Some files may have been written and some not: mend the cause, and try again.`;
    return { changes: [], code: "restore_failed", error: message };
  }
}

function describe(objects: Objects, changes: Change[]): TransferResult {
  const all = listed(changes);
  const some = (paths: string[]): string[] | undefined =>
    paths.length > 0 ? paths.slice(0, LIMITS.changesInUndo) : undefined;
  return {
    changes: all.slice(0, LIMITS.changesInUndo).map(describer(objects)),
    ...(all.length > LIMITS.changesInUndo && { changes_total: all.length }),
    conflicts: some(changes.flatMap((change) => (isUnresolved(objects, change) ? change.path : []))),
    lock_files: some(all.flatMap(({ path }) => (isLockFile(path) ? path : []))),
  };
}

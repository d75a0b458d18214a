import { gapOf } from "@/lib/checkpoints/coverage";
import { reviewed } from "@/lib/checkpoints/describe";
import { filesInUse } from "@/lib/checkpoints/in-use";
import { statOf } from "@/lib/checkpoints/look";
import type { Objects } from "@/lib/checkpoints/objects";
import { type Change, isSame, type PathState, type Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf, below } from "@/lib/checkpoints/paths";
import { type Step, withSavedContents } from "@/lib/checkpoints/plan";
import { refusalOf } from "@/lib/checkpoints/refusals";
import type { Gap } from "@/lib/protocol/changes";
import type { TransferAction, Transferred } from "@/lib/protocol/copies";
import { LIMITS } from "@/lib/protocol/limits";
import { isLockFile } from "./lock-files";
import { type CopyPlace, readState, type StoredApply, writeState } from "./state";
import { savingAnySize } from "./trees";

export interface Asked {
  /** The transfer's. */
  id: string;
  dryRun: boolean;
}

/** `isPlanned`: there is something to write, and the copy's state has the plan. */
export type Planned = Omit<Transferred, "apply_id"> & { isPlanned: boolean };

interface Plan {
  action: TransferAction;
  steps: Step[];
  /** Afterwards. */
  base: Tree;
  applies?(before: StoredApply[], record: string): StoredApply[];
  /** Steps that clash are taken all the same. */
  mayClash?: boolean;
  gaps?: Gap[];
  unresolved?: string[];
}

/** Refuses a plan, or saves all that it will overwrite and stores it with the copy. A dry run only lists it. */
export function settle(objects: Objects, place: CopyPlace & Asked, plan: Plan): Planned {
  const { action, mayClash, gaps = [], unresolved = [] } = plan;
  const root = action === "update" ? place.root : place.project;
  const inUse = filesInUse(root, plan.steps);
  const report = (steps: Step[], isPlanned: boolean): Planned => ({
    ...reviewed(objects, root, steps),
    lock_files: steps.flatMap(({ path }) => (isLockFile(path) ? path : [])).slice(0, LIMITS.listedGaps),
    unresolved: unresolved.slice(0, LIMITS.listedGaps),
    not_covered: [...inUse.map((path) => gapOf(path, "in_use", true)), ...gaps].slice(0, LIMITS.listedGaps),
    isPlanned,
  });
  if (place.dryRun) return report(plan.steps, false);

  const refuseClashes = (steps: Step[]): void => {
    const paths = steps.flatMap(({ path, conflict }) => (conflict ? path : []));
    if (paths.length > 0 && !mayClash) throw refusalOf(action === "apply" ? "clash" : "conflict", paths);
  };
  refuseClashes(plan.steps);
  if (inUse.length > 0) throw refusalOf("in_use", inUse);
  const steps = withSavedContents(root, plan.steps, savingAnySize(objects));
  const moved = steps.filter(({ before }, index) => !isSame(before, plan.steps[index]?.before ?? null));
  if (moved.length > 0)
    throw refusalOf(
      moved.some(({ before }) => before?.type === "unsaved") ? "unsendable" : "just_changed",
      moved.map(({ path }) => path),
    );
  const blocked = steps.flatMap(({ path, before }) => (before?.type === "unsaved" ? path : []));
  if (blocked.length > 0) throw refusalOf("unsendable", blocked);

  const state = readState(place);
  if (state.status === "none") return report([], false);
  const changes = steps.map((step) => ({
    path: step.path,
    before: step.before,
    after: forFolder(root, step),
  }));
  const record = objects.putRecord({ changes, gaps: [] });
  const base = objects.putTree(plan.base);
  const applies = plan.applies?.(state.applies, record) ?? state.applies;
  // What both sides have already needs no writing, and is no Apply to take back.
  if (steps.length === 0)
    writeState(objects, place, { ...state, base, ...(action === "unapply" && { applies }) });
  else writeState(objects, place, { ...state, planned: { id: place.id, action, record, base, applies } });
  return report(steps, steps.length > 0);
}

/** A file belongs to whoever has the one that it replaces, or else its folder. It never gains the right to run as them. */
function forFolder(root: string, { path, before, after }: Change): PathState {
  if (after?.type !== "file") return after;
  const { linked: _, ...file } = after;
  if (before?.type === "file")
    return { ...file, owner: before.owner, mode: file.mode & (before.mode | 0o777) };
  const folder = ["", ...ancestorsOf(path)]
    .flatMap((each) => statOf(below(root, each)) ?? [])
    .flatMap((stats) => ("uid" in stats ? stats : []))
    .findLast((stats) => stats.isDirectory());
  return { ...file, owner: folder ? [folder.uid, folder.gid] : file.owner, mode: file.mode & 0o777 };
}

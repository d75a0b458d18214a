import type { NetChange } from "./history";
import { lookAt, lookalikesAmong, type Reader, WITHOUT_SAVING } from "./look";
import { mergeByForce, mergeStates, readForMerge } from "./merge";
import { partnersOf, withPresentMoves } from "./moves";
import type { Objects } from "./objects";
import { type Change, isSame, type PathState } from "./path-states";
import { ancestorsOf, below, namesIn } from "./paths";

export interface Step extends Change {
  /** The step would overwrite what someone else did. */
  conflict: boolean;
  /** Someone else changed the path too, and the step keeps that. */
  merged?: true;
}

export interface Plan {
  /** From what is there now to what should be. */
  steps: Step[];
  /** The paths that are as they were before, once the steps are taken. */
  settled: string[];
}

const NEW_FOLDER: PathState = { type: "folder", mode: 0o755 };

/** The changes at or below the paths, the other ends of their moves, and those that made or removed the folders above. */
export function narrowed(changes: NetChange[], paths: string[]): NetChange[] {
  const chosen = new Set(paths.map((path) => path.toWellFormed()));
  const isChosen = ({ path }: Change): boolean =>
    [...ancestorsOf(path), path].some((each) => chosen.has(each.toWellFormed()));
  for (const { path } of changes.filter(isChosen).flatMap((change) => partnersOf(change, changes)))
    chosen.add(path.toWellFormed());
  const above = new Set(changes.filter(isChosen).flatMap(({ path }) => ancestorsOf(path)));
  const madeOrRemoved = ({ before, after }: Change): boolean =>
    before ? before.type === "folder" && after?.type !== "folder" : true;
  return changes.filter((change) => isChosen(change) || (above.has(change.path) && madeOrRemoved(change)));
}

/** What it takes to reverse the changes in the workspace as it is now. It writes nothing. */
export function planReversal(
  objects: Objects,
  root: string,
  changes: NetChange[],
  reader: Reader = WITHOUT_SAVING,
): Plan {
  const paths = changes.map(({ path }) => path);
  const lookalikes = lookalikesAmong(paths);
  const now = lookAt(root, paths, reader, lookalikes);
  const steps = new Map<string, Step>();
  const settled = new Set(paths);
  for (const change of withPresentMoves(root, changes, now, lookalikes)) {
    const { path, before, after, isShared, runs } = change;
    const current = now.get(path) ?? null;
    if (isSame(current, before)) continue;
    const isUntouched = !runs && isSame(current, after);
    const merged = isUntouched || isShared ? undefined : withoutChange(objects, root, change, current);
    if (merged === undefined) {
      // Even by force, others' lines stay where they don't clash.
      const forced =
        isUntouched || isShared ? undefined : withoutChange(objects, root, change, current, mergeByForce);
      steps.set(path, { path, before: current, after: forced ?? before, conflict: isShared || !isUntouched });
    } else if (!isSame(merged, current))
      steps.set(path, { path, before: current, after: merged, conflict: false, merged: true });
  }

  // What comes back needs real folders above it. A link in their place is replaced, never followed.
  for (const folder of new Set(
    [...steps.values()].flatMap(({ path, after }) => (after ? ancestorsOf(path) : [])),
  )) {
    const current = now.get(folder) ?? null;
    const planned = steps.get(folder);
    if (isFolder(planned ? planned.after : current)) continue;
    settled.delete(folder);
    if (current?.type === "folder") steps.delete(folder);
    else steps.set(folder, { path: folder, before: current, after: NEW_FOLDER, conflict: current !== null });
  }

  for (const step of [...steps.values()].sort((a, b) => b.path.length - a.path.length)) {
    if (step.before?.type !== "folder" || step.after?.type === "folder") continue;
    const staying = childrenOf(root, step.path).filter((path) => steps.get(path)?.after !== null);
    if (staying.length === 0) continue;
    // A folder that the chat made stays if it holds anything else. One that stands where a file belongs must go.
    if (step.after) removeAll(root, staying, steps);
    else {
      steps.delete(step.path);
      settled.delete(step.path);
    }
  }
  return { steps: [...steps.values()], settled: [...settled] };
}

/** What is at a path, less one change and with all that others did. `undefined` if those clash. */
function withoutChange(
  objects: Objects,
  root: string,
  change: NetChange,
  current: PathState,
  merge = mergeStates,
): PathState | undefined {
  const runs = change.runs ?? [change];
  if (runs.some(({ before, after }) => before?.type === "moved" || after?.type === "moved")) return undefined;
  if (current?.type === "file") readForMerge(objects, root, change.path);
  return runs.reduceRight<PathState | undefined>(
    (ours, { before, after }) =>
      ours === undefined ? ours : merge(objects, { base: after, ours, theirs: before }),
    current,
  );
}

function isFolder(state: PathState): boolean {
  return state?.type === "folder" || (state?.type === "moved" && state.isFolder);
}

function childrenOf(root: string, folder: string): string[] {
  return namesIn(below(root, folder)).map((name) => below(folder, name));
}

function removeAll(root: string, paths: string[], steps: Map<string, Step>): void {
  const now = lookAt(root, paths, WITHOUT_SAVING);
  for (const path of paths) {
    const before = now.get(path) ?? null;
    if (!steps.has(path)) steps.set(path, { path, before, after: null, conflict: true });
    if (before?.type === "folder") removeAll(root, childrenOf(root, path), steps);
  }
}

/** Saves all that the steps overwrite, whatever its size. A file that has changed since it was planned becomes a conflict. */
export function withSavedContents(root: string, steps: Step[], reader: Reader): Step[] {
  const now = lookAt(
    root,
    steps.flatMap(({ path, before }) => (before?.type === "moved" ? [] : path)),
    reader,
    lookalikesAmong(steps.map(({ path }) => path)),
  );
  return steps.map((step) => {
    if (step.before?.type === "moved") return step;
    const before = now.get(step.path) ?? null;
    const hasChanged = step.before?.type !== "unsaved" && !isSame(before, step.before);
    return { ...step, before, conflict: step.conflict || hasChanged };
  });
}

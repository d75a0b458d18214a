import { linesOf, type Markers, mergeWithMarkers, readForMerge } from "@/lib/checkpoints/merge";
import type { Objects } from "@/lib/checkpoints/objects";
import type { Change, PathState, Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf } from "@/lib/checkpoints/paths";
import type { Step } from "@/lib/checkpoints/plan";
import { SET_BESIDE } from "@/lib/protocol/choices";

// An Update never fails on a clash. It leaves both sides in the copy, in a form that no Apply lets through.

const MARKERS: Markers = ["<<<<<<< this chat", "=======", ">>>>>>> the project"];

interface Update {
  root: string;
  /** The base before the Update, and after it. */
  base: Tree;
  project: Tree;
}

/** Replaces each step that clashes: in text with markers, and otherwise with the project's side set beside the copy's. */
export function withBothSides(objects: Objects, { root, base, project }: Update, steps: Step[]): Step[] {
  const byPath = new Map(steps.map((step) => [step.path, step]));
  const turnsFolder = (path: string): boolean => {
    const { before, after } = byPath.get(path) ?? {};
    return !!before && !!after && (before.type === "folder") !== (after.type === "folder");
  };
  const clashes = new Set(
    steps.flatMap(({ path, conflict }) => (conflict ? (ancestorsOf(path).find(turnsFolder) ?? path) : [])),
  );
  const isAside = ({ path }: Change): boolean =>
    ![...ancestorsOf(path), path].some((each) => clashes.has(each));

  const resolved = [...clashes].flatMap((path): Step[] => {
    const [ours, theirs] = [readForMerge(objects, root, path), project.get(path) ?? null];
    const marked = mergeWithMarkers(objects, { base: base.get(path) ?? null, ours, theirs }, MARKERS);
    if (marked) return [{ path, before: ours, after: marked, conflict: true }];
    let beside = path + SET_BESIDE;
    while (readForMerge(objects, root, beside)) beside += SET_BESIDE;
    const theirPaths = [...project.keys()].filter((other) => other === path || other.startsWith(`${path}/`));
    if (!theirs) return [{ path: beside, before: null, after: noteOfDeletion(objects), conflict: true }];
    return theirPaths.map((other) => ({
      path: beside + other.slice(path.length),
      before: null,
      after: project.get(other) ?? null,
      conflict: true,
    }));
  });
  return [...steps.filter(isAside), ...resolved];
}

function noteOfDeletion(objects: Objects): PathState {
  const bytes = Buffer.from(
    "The project deleted this, and the chat changed it. Keep it or delete it, and delete this note.\n",
  );
  return { type: "file", mode: 0o644, size: bytes.length, hash: objects.remember(bytes), owner: [0, 0] };
}

/** Whether a change of the copy's still holds what an Update left for a clash. */
export function isUnresolved(objects: Objects, { path, before, after }: Change): boolean {
  if (!before && after && path.endsWith(SET_BESIDE)) return true;
  const [opening, , closing] = MARKERS;
  const markersIn = (state: PathState): number =>
    linesOf(objects, state)?.filter((line) => line.startsWith(opening) || line.startsWith(closing)).length ??
    0;
  const count = markersIn(after);
  return count > 0 && count > markersIn(before);
}

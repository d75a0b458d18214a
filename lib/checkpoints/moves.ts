import { movableAt } from "./look";
import type { Change, Moved, PathState, Tree } from "./path-states";

/** The change at the other end of a move. */
export function partnersOf<T extends Change>({ before, after }: Change, all: T[]): T[] {
  const isMove = (a: PathState, b: PathState): boolean =>
    a?.type === "moved" && b?.type === "moved" && a.id === b.id;
  return before?.type === "moved" || after?.type === "moved"
    ? all.filter((other) => isMove(before, other.after) || isMove(after, other.before))
    : [];
}

/**
 * Fits recorded moves to the workspace as it is now, and notes in `now` what is going to move.
 * Whatever stands at a move's end goes back, even if it was installed anew: moving destroys nothing.
 * A move whose thing is gone, or whose other end isn't among the changes, counts as none.
 */
export function withPresentMoves<T extends Change>(
  root: string,
  changes: T[],
  now: Tree,
  lookalikes: Set<string>,
): T[] {
  const present = new Map<string, Moved>();
  const origins = new Set(changes.flatMap(({ before }) => (before?.type === "moved" ? before.id : [])));
  for (const { path, after } of changes) {
    if (after?.type !== "moved" || !origins.has(after.id)) continue;
    const found = movableAt(root, path, lookalikes);
    if (found?.isFolder !== after.isFolder) continue;
    present.set(after.id, found);
    now.set(path, found);
  }
  const fitted = (state: PathState): PathState =>
    state?.type === "moved" ? (present.get(state.id) ?? null) : state;
  return changes.flatMap((change) => {
    const { before, after } = change;
    if (before?.type !== "moved" && after?.type !== "moved") return change;
    const both = { before: fitted(before), after: fitted(after) };
    return both.before || both.after ? { ...change, ...both } : [];
  });
}

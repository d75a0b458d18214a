import { basename } from "node:path";
import { LIMITS } from "@/lib/protocol/limits";
import { sizeOf } from "./look";
import {
  type Change,
  type ChangeRecord,
  isSame,
  type Moved,
  type PathState,
  type Tree,
  type Unsaved,
} from "./path-states";
import { ancestorsOf } from "./paths";

type RecordedGap = ChangeRecord["gaps"][number];

/** What differs between two trees of the same scope. What wasn't saved before can't be put back, so it is a gap, unless it only moved. */
export function compare(before: Tree, after: Tree): ChangeRecord {
  const changes: Change[] = [];
  const gaps: RecordedGap[] = [];
  const { left, arrived } = movesBetween(before, after);
  // Below a folder that wasn't entered, nothing is known to be absent, unless it was looked for.
  const stateIn = (tree: Tree, moved: Map<string, Moved>, path: string): PathState => {
    if (moved.has(path) || tree.has(path)) return moved.get(path) ?? tree.get(path) ?? null;
    const isBelowUnknown = (folder: string): boolean => {
      const entry = tree.get(folder);
      return entry?.type === "unsaved" && !entry.stamp && entry.why !== "special";
    };
    const above = ancestorsOf(path).findLast((folder) => tree.has(folder));
    return above !== undefined && !moved.has(above) && isBelowUnknown(above)
      ? (tree.get(above) ?? null)
      : null;
  };

  const take = (path: string): void => {
    const [old, fresh] = [stateIn(before, left, path), stateIn(after, arrived, path)];
    if (old?.type === "unsaved" || fresh?.type === "unsaved") {
      const own = [old, fresh].find(
        (state) => state?.type === "unsaved" && [before.get(path), after.get(path)].includes(state),
      );
      if (own?.type === "unsaved") gaps.push({ path, why: own.why, ...lossOf(own, old, fresh) });
      // What moved onto something unsaved can still move back.
      if (fresh?.type === "moved") changes.push({ path, before: null, after: fresh });
      if (!old || old.type === "unsaved" || old.type === "folder") return;
    }
    if (!isSame(old, fresh)) changes.push({ path, before: old, after: fresh });
  };
  for (const [path, entry] of before) if (entry?.type === "unsaved" || entry !== after.get(path)) take(path);
  if (after !== before) for (const path of after.keys()) if (!before.has(path)) take(path);
  // Caches go by the hundred, and must not push a real loss off the list.
  const rank = ({ why, changed }: RecordedGap): number => (!changed ? 2 : why === "rebuilt" ? 1 : 0);
  return { changes, gaps: gaps.sort((a, b) => rank(a) - rank(b)).slice(0, LIMITS.listedGaps) };
}

/** Whether an undo would leave a path otherwise than it was, and whether contents went that nothing saved. */
function lossOf(own: Unsaved, old: PathState, fresh: PathState): Pick<RecordedGap, "changed" | "grew"> {
  if (own.why === "special" || old?.type === "file" || old?.type === "link" || old?.type === "moved")
    return {};
  if (own !== old) return own.why === "rebuilt" ? {} : { changed: true, grew: true };
  const now = fresh?.type === "unsaved" ? fresh : undefined;
  const isReplaced = !now || (own.id !== undefined && now.id !== undefined && own.id !== now.id);
  if (own.why === "rebuilt") {
    const isEntered = fresh?.type === "folder";
    return !isEntered && (isReplaced || (now?.entries ?? 0) < (own.entries ?? 0)) ? { changed: true } : {};
  }
  if (!isReplaced && isSame(own, now ?? null)) return {};
  return { changed: true, ...(!isReplaced && now && sizeOf(now) >= sizeOf(own) && { grew: true }) };
}

/** The unsaved files and folders that are at another path afterwards, by where they were and where they are. */
function movesBetween(before: Tree, after: Tree): Record<"left" | "arrived", Map<string, Moved>> {
  const displaced = (tree: Tree, other: Tree): [string, Unsaved][] => {
    const found: [string, Unsaved][] = [];
    if (tree === other) return found;
    for (const [path, entry] of tree) {
      const there = entry?.type === "unsaved" ? other.get(path) : undefined;
      if (entry?.type === "unsaved" && entry.id && !(there?.type === "unsaved" && there.id === entry.id))
        found.push([path, entry]);
    }
    return found;
  };
  const targets = displaced(after, before);
  const moves = { left: new Map<string, Moved>(), arrived: new Map<string, Moved>() };
  for (const [from, old] of displaced(before, after)) {
    const free = targets.filter(([to, { why }]) => to !== from && why === old.why && !moves.arrived.has(to));
    // Across the sandbox's mounts a move is a copy, so a rebuilt folder is also known by its name and its count.
    const isCopy = ([to, { entries }]: [string, Unsaved]): boolean =>
      !!entries &&
      entries === old.entries &&
      basename(to) === basename(from) &&
      !after.has(from) &&
      !before.has(to);
    const [to, fresh] =
      free.find(([, other]) => other.id === old.id && sizeOf(other) === sizeOf(old)) ??
      free.find(isCopy) ??
      [];
    if (!to || !fresh?.id) continue;
    const moved: Moved = { type: "moved", id: fresh.id, isFolder: !fresh.stamp };
    moves.left.set(from, moved);
    moves.arrived.set(to, moved);
  }
  return moves;
}

export function reversed({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

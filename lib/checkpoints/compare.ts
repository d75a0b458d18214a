import { LIMITS } from "@/lib/protocol/limits";
import { ancestorsOf } from "./paths";
import { type Change, type ChangeRecord, isSame, type Tree, type Version } from "./versions";

/** What differs between two trees of the same scope. What wasn't saved before can't be put back, so it is a gap. */
export function compare(before: Tree, after: Tree): ChangeRecord {
  const changes: Change[] = [];
  const gaps = new Map<string, ChangeRecord["gaps"][number][1]>();
  // Below a folder that wasn't entered, nothing is known to be absent.
  const versionIn = (tree: Tree, path: string): Version =>
    tree.get(path) ??
    ancestorsOf(path)
      .map((folder) => tree.get(folder))
      .find((entry) => entry?.type === "unsaved" && !entry.stamp && entry.why !== "special") ??
    null;

  const take = (path: string): void => {
    const [old, fresh] = [versionIn(before, path), versionIn(after, path)];
    if (old?.type === "unsaved" || fresh?.type === "unsaved") {
      const own = [before.get(path), after.get(path)].find((entry) => entry?.type === "unsaved");
      if (own && gaps.size < LIMITS.listedGaps) gaps.set(path, own.why);
      if (!old || old.type === "unsaved" || old.type === "folder") return;
    }
    if (!isSame(old, fresh)) changes.push({ path, before: old, after: fresh });
  };
  for (const [path, entry] of before) if (entry?.type === "unsaved" || entry !== after.get(path)) take(path);
  if (after !== before) for (const path of after.keys()) if (!before.has(path)) take(path);
  return { changes, gaps: [...gaps] };
}

/** What changed from one record of a checkpoint to a later one. */
export function changesSince(earlier: Change[], later: Change[]): Change[] {
  const then = new Map(earlier.map((change) => [change.path, change]));
  const since = later.map((change) => {
    const old = then.get(change.path);
    then.delete(change.path);
    return old ? { ...change, before: old.after } : change;
  });
  return [...since, ...[...then.values()].map(reversed)].filter(
    ({ before, after }) => !isSame(before, after),
  );
}

export function reversed({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

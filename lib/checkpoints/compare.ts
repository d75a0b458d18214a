import { LIMITS } from "@/lib/protocol/limits";
import { ancestorsOf } from "./paths";
import { type Change, type ChangeRecord, isSame, type Tree, type Version } from "./versions";

/** What differs between two trees of the same scope. What wasn't saved before can't be put back, so it is a gap. */
export function compare(before: Tree, after: Tree): ChangeRecord {
  const record: ChangeRecord = { changes: [], gaps: [] };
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
      const isLeftChanged = old?.type !== "file" && old?.type !== "link" && !isSame(old, fresh);
      if (own && isLeftChanged && own.why !== "rebuilt" && own.why !== "special")
        record.gaps.unshift({ path, why: own.why, changed: true });
      else if (own) record.gaps.push({ path, why: own.why });
      record.gaps.length = Math.min(record.gaps.length, LIMITS.listedGaps);
      if (!old || old.type === "unsaved" || old.type === "folder") return;
    }
    if (!isSame(old, fresh)) record.changes.push({ path, before: old, after: fresh });
  };
  for (const [path, entry] of before) if (entry?.type === "unsaved" || entry !== after.get(path)) take(path);
  if (after !== before) for (const path of after.keys()) if (!before.has(path)) take(path);
  return record;
}

export function reversed({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

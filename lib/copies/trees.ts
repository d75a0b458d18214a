import { existsSync, realpathSync } from "node:fs";
import { lookAt, type Reader } from "@/lib/checkpoints/look";
import { hashOf, type Objects } from "@/lib/checkpoints/objects";
import { type Change, type Entry, isSame, type PathState, type Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf } from "@/lib/checkpoints/paths";
import { type Place, treeOf, walk } from "@/lib/checkpoints/scan";
import { formatCount } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";

// A copy and its project are each compared with the base. A scan covers what a checkpoint does, and large files too.

export const TOO_LARGE = `over ${formatCount(LIMITS.checkpointFiles)} files or ${LIMITS.checkpointBytes / 2 ** 30} GB, not counting dependencies and .git`;

export const HASHING: Reader = { maxBytes: LIMITS.checkpointFileBytes, keep: hashOf, hashesLarger: true };

export function saving(objects: Objects): Reader {
  return { ...HASHING, keep: (bytes) => objects.put(bytes) };
}

/** For the files that a transfer writes or overwrites. */
export function savingAnySize(objects: Objects): Reader {
  return { maxBytes: LIMITS.checkpointBytes - 1, keep: (bytes) => objects.put(bytes) };
}

/** A folder that is gone must never pass for one in which everything was deleted. */
export function requireFolder(root: string): void {
  if (!existsSync(root) || realpathSync.native(root) !== root)
    throw new Refused(404, "not_found", `The folder ${root} is gone: it was moved, deleted or unmounted.`);
}

/** `known` is an earlier tree of the same folder. Every path of the base is looked for, also where a scan doesn't go. */
export function scan(place: Place, known: Tree | undefined, base: Tree, reader: Reader): Tree {
  requireFolder(place.root);
  const walked = walk(place, known);
  if (walked.isOverLimit)
    throw new Refused(
      409,
      "too_large",
      `${place.root} holds ${TOO_LARGE}, so Weft can't compare it. Delete what isn't needed.`,
    );
  const tree = treeOf(place.root, walked, known, reader);
  const unseen = [...base.keys()].filter((path) => !tree.has(path) && folderNotEntered(tree, path));
  const found = lookAt(place.root, unseen, reader);
  return unseen.length === 0
    ? tree
    : new Map([...tree, ...unseen.map((path) => [path, found.get(path) ?? null] as const)]);
}

/** The folder above a path that the scan didn't go into, such as `node_modules`. */
export function folderNotEntered(tree: Tree, path: string): string | undefined {
  return ancestorsOf(path).find((folder) => tree.get(folder)?.type === "unsaved");
}

/** An entry without what belongs to one folder's own file. What is never transferred counts as absent. */
export function plain(entry: Entry | null | undefined): PathState {
  if (entry?.type !== "file") return entry?.type === "unsaved" ? null : (entry ?? null);
  const { type, mode, size, hash, owner } = entry;
  return { type, mode, size, hash, owner };
}

/** From the base to a tree. What can't be read, and a folder that a build has since made its own, count as unchanged. */
export function differences(base: Tree, tree: Tree): Change[] {
  const changes: Change[] = [];
  for (const path of new Set([...base.keys(), ...tree.keys()])) {
    const [before, entry] = [base.get(path) ?? null, tree.get(path)];
    const why = entry?.type === "unsaved" ? entry.why : undefined;
    if (why === "unreadable" || (why === "rebuilt" && before?.type === "folder")) continue;
    if (!isSame(before, plain(entry))) changes.push({ path, before, after: plain(entry) });
  }
  return changes;
}

export function withChanges(base: Tree, changes: Change[]): Tree {
  const next = new Map(base);
  for (const { path, after } of changes) {
    if (after) next.set(path, after);
    else next.delete(path);
  }
  return next;
}

/** The paths at which a tree has something that wasn't saved, for that reason. */
export function unsavedAs(tree: Tree, why: "git" | "rebuilt" | "unreadable"): string[] {
  return [...tree].flatMap(([path, entry]) => (entry?.type === "unsaved" && entry.why === why ? path : []));
}

/** A copy's own store never expires, so a tree that isn't there was deleted by hand. */
export function storedTree(objects: Objects, hash: string | undefined): Tree {
  const tree = objects.tree(hash);
  if (!tree)
    throw new Refused(409, "copy_damaged", `What Weft kept about this copy in ${objects.folder} is gone.`);
  return tree;
}

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { applyChanges } from "@/lib/checkpoints/apply";
import { isInGit } from "@/lib/checkpoints/coverage";
import { statOf } from "@/lib/checkpoints/look";
import { hashOf, Objects } from "@/lib/checkpoints/objects";
import { type Change, isSame, type Tree } from "@/lib/checkpoints/path-states";
import { ancestorsOf, below } from "@/lib/checkpoints/paths";
import { type Place, walk } from "@/lib/checkpoints/scan";
import { flushFileSystemSync } from "@/lib/common/durable";
import { isInside } from "@/lib/tools/files/workspace";
import { type CopyPlace, readState, writeState } from "./state";
import {
  differences,
  HASHING,
  plain,
  requireFolder,
  saving,
  scan,
  storedTree,
  TOO_LARGE,
  unsavedAs,
  withChanges,
} from "./trees";
import { type CopyOfChat, lookAtCopy } from "./work";

// The routines around a copy's making, dropping and rebuilding. The state changes only once the disk has what it names.

export function whyNeverCopied(root: string): string | undefined {
  if (isInside(existsSync(homedir()) ? realpathSync(homedir()) : homedir(), root))
    return "This is the home folder, or holds it.";
  return isInGit(root) ? "This folder is git's own." : undefined;
}

/** Why a folder can't be copied, or else where it has a `.git`. */
export function inspect(_: Objects, place: Place): { problem?: string; repositories: string[] } {
  requireFolder(place.root);
  const problem = whyNeverCopied(place.root);
  if (problem) return { problem, repositories: [] };
  const { isOverLimit, paths, found } = walk(place, undefined);
  if (isOverLimit) return { problem: `This folder holds ${TOO_LARGE}.`, repositories: [] };
  const isGit = (what: (typeof found)[number] | undefined): boolean =>
    !!what && "why" in what && what.why === "git";
  return { repositories: paths.filter((_, index) => isGit(found[index])) };
}

/**
 * Takes the files that were just copied as the base. Its contents are shared with the checkpoints in `shared`
 * as hard links, so that all chats on a project store them once. Returns by how much that store grew.
 */
export function adopt(
  objects: Objects,
  { shared, inherited, ...place }: CopyPlace & { shared: string; inherited: string[] },
): number {
  const checkpoints = new Objects(shared);
  const added = new Map<string, number>();
  const keep = (bytes: Buffer): string => {
    const hash = hashOf(bytes);
    if (objects.linkFrom(checkpoints, hash) || objects.has(hash)) return hash;
    added.set(hash, bytes.length);
    return objects.put(bytes);
  };
  const head = scan({ root: place.root, hidden: [] }, undefined, new Map(), { ...HASHING, keep });
  const base = withChanges(new Map(), differences(new Map(), head));
  const trees = { base: objects.putTree(base), head: objects.putTree(head) };
  objects.commit();
  const grown = [...added].reduce(
    (sum, [hash, size]) => sum + (checkpoints.linkFrom(objects, hash) ? size : 0),
    0,
  );
  flushFileSystemSync(place.folder);
  const { applies, branched } = readState(place);
  writeState(objects, place, { status: "ready", ...trees, applies, branched, inherited });
  return grown;
}

/**
 * Marks a copy as dropped, and deletes the files that its store holds. Returns the further paths to delete:
 * what a build makes again, and large files that are as the project had them. Without any work, that is the whole copy.
 */
export function drop(objects: Objects, copy: CopyOfChat & { hasCommits: boolean }): string[] {
  const { state, base, head, changes, stranded } = lookAtCopy(objects, copy);
  if (state.status !== "ready") return [];
  const holding = new Set([...head.keys(), ...stranded].flatMap(ancestorsOf));
  const rebuilt = unsavedAs(head, "rebuilt");
  if (changes.length + stranded.length + unsavedAs(head, "unreadable").length === 0 && !copy.hasCommits) {
    writeState(objects, copy, { status: "none", applies: state.applies, branched: state.branched });
    return [""];
  }
  const large = [...head].flatMap(([path, entry]) =>
    entry?.type === "file" && !objects.has(entry.hash) && isSame(entry, base.get(path) ?? null) ? path : [],
  );
  const removed = [...rebuilt.filter((folder) => !holding.has(folder)), ...large].filter((path) =>
    path.isWellFormed(),
  );
  writeState(objects, copy, { ...state, status: "dropped", removed });
  const stored = savedIn(objects, head).filter(({ after }) => after?.type === "file");
  applyChanges(
    objects,
    copy.root,
    stored.map(({ path, after }) => ({ path, before: after, after: null })),
  );
  return removed;
}

interface Missing {
  /** What the drop may have left half deleted, or an earlier rebuild half copied. */
  removed: string[];
  /** What must come from the project. */
  wanted: string[];
  repositories: string[];
  /** The size of what the store brings back. */
  savedBytes: number;
}

export function listMissing(objects: Objects, place: CopyPlace): Missing {
  const { head, removed = [] } = readState(place);
  const tree = storedTree(objects, head);
  const isWanted = (path: string): boolean => {
    const entry = tree.get(path);
    // A cache fills again by itself.
    const isCache = entry?.type === "unsaved" && entry.why === "rebuilt" && entry.entries === undefined;
    const isMissing = removed.includes(path) || !statOf(below(place.root, path));
    return !isCache && isMissing && path.isWellFormed() && statOf(below(place.project, path)) !== undefined;
  };
  const large = [...tree].flatMap(([path, entry]) =>
    entry?.type === "file" && !objects.has(entry.hash) ? path : [],
  );
  const repositories = unsavedAs(tree, "git").filter(isWanted);
  return {
    removed,
    repositories,
    wanted: [...[...unsavedAs(tree, "rebuilt"), ...large].filter(isWanted), ...repositories],
    savedBytes: savedIn(objects, tree).reduce(
      (sum, { after }) => sum + (after?.type === "file" ? after.size : 0),
      0,
    ),
  };
}

/** Writes a dropped copy's saved files again. */
export function restore(objects: Objects, place: CopyPlace): void {
  applyChanges(objects, place.root, savedIn(objects, storedTree(objects, readState(place).head)));
}

/** Ends a rebuild. A large file that came from the project may have changed there, which is no work of the chat's. */
export function reopen(objects: Objects, place: CopyPlace): void {
  const { removed: _, ...state } = readState(place);
  const [base, before] = [storedTree(objects, state.base), storedTree(objects, state.head)];
  const head = scan({ root: place.root, hidden: [] }, before, base, saving(objects));
  const followed = [...before].flatMap(([path, entry]): Change[] =>
    entry?.type === "file" && !objects.has(entry.hash) && isSame(entry, base.get(path) ?? null)
      ? [{ path, before: entry, after: plain(head.get(path)) }]
      : [],
  );
  const trees = { base: objects.putTree(withChanges(base, followed)), head: objects.putTree(head) };
  flushFileSystemSync(place.folder);
  writeState(objects, place, { ...state, ...trees, status: "ready" });
}

/** A fork has the work of its original, but can't take that one's Applies back. */
export function adoptFork(objects: Objects, place: CopyPlace): void {
  const { planned: _, ended: _ended, ...state } = readState(place);
  flushFileSystemSync(place.folder);
  writeState(objects, place, { ...state, applies: [] });
}

export function noteInherited(
  objects: Objects,
  { commits, ...place }: CopyPlace & { commits: string[] },
): void {
  const state = readState(place);
  writeState(objects, place, {
    ...state,
    inherited: [...commits, ...(state.inherited ?? [])].slice(0, 1500),
  });
}

export function noteBranched(
  objects: Objects,
  { commits, ...place }: CopyPlace & { commits: string[] },
): void {
  const state = readState(place);
  writeState(objects, place, { ...state, branched: [...commits, ...state.branched].slice(0, 100) });
}

/** What it takes to write a tree into an empty folder, as far as the store can. */
function savedIn(objects: Objects, tree: Tree): Change[] {
  return differences(new Map(), tree).filter(
    ({ after }) => after?.type !== "file" || objects.has(after.hash),
  );
}

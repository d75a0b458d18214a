import { constants, existsSync, fsyncSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { flushFileSystemSync, SYNCED_ONE_BY_ONE } from "@/lib/common/durable";
import { errorCode, headOf } from "@/lib/common/text";
import type { GapCode } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import type { CallChanges } from "@/lib/protocol/messages";
import { isInside } from "@/lib/tools/files/workspace";
import { compare } from "./compare";
import { isInGit } from "./coverage";
import { describer, hunksOf, listed } from "./describe";
import { netOf } from "./history";
import { lookAt, type Reader, statOf } from "./look";
import { hashOf, type Objects } from "./objects";
import { markBroughtIn } from "./only-copies";
import { type Change, type ChangeRecord, isSame, type Tree } from "./path-states";
import { below, parentOf, withOpen } from "./paths";
import { type Place, treeOf, type Walk, walk } from "./scan";
import { withoutUploads } from "./uploads";

// The work before and after a call.

export interface Scope extends Place {
  /** The one file that the call changes. Without it, the call may change anything. */
  path?: string;
  /** The most that the store may hold. */
  capBytes: number;
}

export type Before =
  /** `unsaved` are the paths whose loss couldn't be undone. */
  { tree: string; unsaved: string[]; obstacle?: undefined } | { obstacle: GapCode; record: string };

/** A walk that decided whether to ask serves the checkpoint that follows at once. */
const REUSED_MS = 250;
let surveyed: { root: string; previous?: string; at: number; walked: Walk } | undefined;

function readerOf(objects: Objects, { path, capBytes }: Scope): Reader {
  // A file's contents before and after must fit together.
  return {
    maxBytes: Math.min(LIMITS.checkpointFileBytes, path ? capBytes / 2 : capBytes),
    keep: (bytes) => objects.put(bytes),
  };
}

function obstacleOfFile(scope: Scope, tree: Tree): GapCode | undefined {
  const entry = tree.get(scope.path ?? "");
  return isInGit(below(scope.root, scope.path ?? ""))
    ? "git"
    : entry?.type === "unsaved"
      ? entry.why
      : undefined;
}

function walkWithin(scope: Scope, known: Tree | undefined): Walk | GapCode {
  if (isInside(existsSync(homedir()) ? realpathSync(homedir()) : homedir(), scope.root)) return "home_folder";
  if (isInGit(scope.root)) return "git";
  const walked = walk(scope, known);
  return walked.isOverLimit ? "workspace_too_large" : walked.bytes > scope.capBytes ? "no_room" : walked;
}

/** Why a checkpoint couldn't be made. It saves nothing. */
export function survey(objects: Objects, scope: Scope & { previous?: string }): GapCode | undefined {
  if (scope.path)
    return obstacleOfFile(
      scope,
      lookAt(scope.root, [scope.path], { ...readerOf(objects, scope), keep: () => "unread" }),
    );
  const walked = walkWithin(scope, objects.tree(scope.previous));
  if (typeof walked === "string") return walked;
  surveyed = { root: scope.root, previous: scope.previous, at: performance.now(), walked };
  return undefined;
}

/** Saves all that a call could change. `previous` is an earlier tree of the workspace, whose files needn't be read again. */
export function saveBefore(
  objects: Objects,
  scope: Scope & { previous?: string; wasJustSurveyed?: boolean },
): Before {
  const uncovered = (obstacle: GapCode): Before => ({
    obstacle,
    record: objects.putRecord({
      changes: [],
      gaps: [{ path: scope.path ?? ".", why: obstacle, changed: true }],
    }),
  });
  if (scope.path) {
    const tree = lookAt(scope.root, [scope.path], readerOf(objects, scope));
    const obstacle = obstacleOfFile(scope, tree);
    return obstacle ? uncovered(obstacle) : { tree: objects.putTree(tree), unsaved: [] };
  }

  const known = objects.tree(scope.previous);
  const isFresh =
    scope.wasJustSurveyed &&
    surveyed?.root === scope.root &&
    surveyed.previous === scope.previous &&
    performance.now() - surveyed.at < REUSED_MS;
  const walked = (isFresh && surveyed?.walked) || walkWithin(scope, known);
  surveyed = undefined;
  if (typeof walked === "string") return uncovered(walked);
  const tree = treeOf(scope.root, walked, known, readerOf(objects, scope));
  return {
    tree: tree === known && scope.previous ? scope.previous : objects.putTree(tree),
    unsaved: unsavedIn(tree),
  };
}

/** Also the files with a name outside the workspace: a write to one of them reaches that far. */
function unsavedIn(tree: Tree): string[] {
  const unsaved: string[] = [];
  const linked = new Map<number, { paths: string[]; names: number }>();
  for (const [path, entry] of tree) {
    if (entry?.type === "unsaved" && !["rebuilt", "special", "private"].includes(entry.why))
      unsaved.push(path);
    if (entry?.type === "unsaved") unsaved.push(...(entry.shared ?? []).map((name) => below(path, name)));
    if (entry?.type !== "file" || !entry.linked) continue;
    const { inode, names } = entry.linked;
    linked.set(inode, { names, paths: [...(linked.get(inode)?.paths ?? []), path] });
  }
  return [
    ...unsaved,
    ...[...linked.values()].flatMap(({ paths, names }) => (paths.length < names ? paths : [])),
  ];
}

interface Closing extends Scope {
  tree: string;
  beganAt: number;
  /** What it finds is the start of the next checkpoint too. */
  reopens?: boolean;
  /** When the server that ran the call was last alive, if it didn't see its end. */
  diedAt?: number;
}

/** Records what has changed since `tree`. */
export function saveAfter(objects: Objects, scope: Closing): { record?: string; next?: Before } {
  const before = objects.tree(scope.tree);
  if (!before) return {};
  let room = scope.capBytes;
  for (const entry of before.values()) room -= entry?.type === "file" ? entry.size : 0;
  // The call has run, so what doesn't fit is noted as unsaved. Undoing needs only what was there before.
  const keep = (bytes: Buffer): string | undefined => {
    try {
      const hash = hashOf(bytes);
      return objects.has(hash) || objects.addedBytes + bytes.length <= room ? objects.put(bytes) : undefined;
    } catch (error) {
      if (errorCode(error) !== "ENOSPC" && errorCode(error) !== "EDQUOT") throw error;
      return undefined;
    }
  };
  const reader = { ...readerOf(objects, scope), keep };
  const walked = scope.path ? undefined : walk(scope, before);
  const after = walked
    ? treeOf(scope.root, walked, before, reader)
    : lookAt(scope.root, [...before.keys()], reader);
  const record = compare(before, after);
  if (walked) record.changes = withoutUploads(objects, scope.root, record.changes);
  if (walked) markBroughtIn(scope.root, record.changes, before, scope.beganAt);
  flushChanged(scope.root, record);
  const tooLarge = { path: ".", why: "workspace_too_large", changed: true } as const;
  if (walked?.isOverLimit) record.gaps.unshift(tooLarge);
  const { diedAt } = scope;
  if (diedAt)
    for (const change of record.changes) if (changedAt(scope.root, change) > diedAt) change.isLate = true;
  const next = (): Before =>
    walked?.isOverLimit
      ? { obstacle: tooLarge.why, record: objects.putRecord({ changes: [], gaps: [tooLarge] }) }
      : { tree: after === before ? scope.tree : objects.putTree(after), unsaved: unsavedIn(after) };
  return { record: objects.putRecord(record), next: scope.reopens ? next() : undefined };
}

/** The log is about to say that the call is done, so a power cut must not take what it wrote. */
function flushChanged(root: string, { changes, gaps }: ChangeRecord): void {
  const files = [
    ...changes.flatMap(({ path, after }) =>
      after?.type === "file" || after?.type === "unsaved" ? path : [],
    ),
    ...gaps.flatMap(({ path, changed }) => (changed ? path : [])),
  ];
  const paths = new Set([...files, ...[...files, ...changes.map(({ path }) => path)].map(parentOf)]);
  const isMany = paths.size > SYNCED_ONE_BY_ONE;
  for (const path of isMany ? [""] : paths) {
    try {
      if (isMany) flushFileSystemSync(root);
      else
        withOpen(below(root, path), constants.O_RDONLY | constants.O_NONBLOCK, (descriptor) =>
          fsyncSync(descriptor),
        );
    } catch {
      // The file is gone or can't be opened, and the call's result stands all the same.
    }
  }
}

function changedAt(root: string, { path, after }: Change): number {
  const stats = after && after.type !== "folder" ? statOf(below(root, path)) : undefined;
  return stats && "ctimeMs" in stats ? stats.ctimeMs : 0;
}

/** What goes with a call's output: the sum of the records that closed while it ran, less the changes in `except`. */
export function summarise(
  objects: Objects,
  {
    records,
    withDiff,
    except = [],
  }: { root: string; records: string[]; withDiff: boolean; except?: string[] },
): CallChanges {
  const found = records.flatMap((hash) => objects.record(hash) ?? []);
  const others = except.flatMap((hash) => objects.record(hash)?.changes ?? []);
  const isOwn = ({ path, before, after }: Change): boolean =>
    !others.some(
      (other) => other.path === path && isSame(other.before, before) && isSame(other.after, after),
    );
  const all = listed(netOf(found.flatMap(({ changes }) => changes).filter(isOwn)));
  const lost = new Set(
    found.flatMap(({ gaps }) => gaps.flatMap(({ path, changed }) => (changed ? path : []))),
  );
  const hunks = withDiff && all[0] && hunksOf(objects, all[0]);
  const diff = hunks && headOf(hunks.diff, LIMITS.keptDiffChars);
  return {
    changes: all.slice(0, LIMITS.changesInMessage).map(describer(objects)),
    ...(all.length > LIMITS.changesInMessage && { changes_total: all.length }),
    ...(lost.size > 0 && { not_undoable: [...lost].slice(0, LIMITS.changesInMessage) }),
    ...(hunks && diff && { diff, ...((hunks.truncated || diff !== hunks.diff) && { diff_truncated: true }) }),
  };
}

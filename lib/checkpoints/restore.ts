import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode } from "@/lib/common/text";
import { lookAt, WITHOUT_SAVING } from "./look";
import type { Objects } from "./objects";
import { below, inFolderSync, onDisk, parentOf, withOpen } from "./paths";
import { type Change, isSame, type Version } from "./versions";

const { O_CREAT, O_DIRECTORY, O_EXCL, O_RDONLY, O_WRONLY } = constants;
const DRAFT = ".weft-restoring";
const ANY_SIZE = { ...WITHOUT_SAVING, maxBytes: Number.POSITIVE_INFINITY };

/**
 * Takes each path from `before` to `after`. It can be run again after a crash at any point.
 * It leaves alone a path that is in neither state, which someone else has changed, and returns those.
 */
export function applyChanges(objects: Objects, root: string, changes: Change[]): string[] {
  makeFolder(root);
  const changed = new Set(changes.map(({ path }) => path));
  const parents = [...new Set(changes.map(({ path }) => parentOf(path)))].filter(
    (path) => path && !changed.has(path),
  );
  // A read-only folder is opened for the time, as a change that leaves it as it is.
  const locked = [...lookAt(root, parents, WITHOUT_SAVING)].flatMap(([path, now]) =>
    now?.type === "folder" && !(now.mode & 0o200) && !changed.has(path)
      ? { path, before: now, after: now }
      : [],
  );
  return applyInOrder(objects, root, [...changes, ...locked]);
}

/** With the folders above it, and not through a link. */
function makeFolder(path: string): void {
  if (existsSync(path)) return;
  makeFolder(dirname(path));
  inFolderSync(dirname(path), (pinned) => mkdirSync(below(pinned, basename(path))));
}

function applyInOrder(objects: Objects, root: string, changes: Change[]): string[] {
  const outermostFirst = changes.toSorted((a, b) => a.path.length - b.path.length);
  const innermostFirst = outermostFirst.toReversed();
  const skipped = new Set<string>();
  const current = (path: string): Version => lookAt(root, [path], ANY_SIZE).get(path) ?? null;
  const isFolder = (path: string): boolean => !path || current(path)?.type === "folder";
  const inFolder = (folder: string, work: (pinned: string) => void): void =>
    inFolderSync(below(root, folder), work);
  const at = (path: string, work: (pinned: string, folder: string) => void): void =>
    inFolder(parentOf(path), (folder) => work(below(folder, path.slice(path.lastIndexOf("/") + 1)), folder));
  const parents = new Set(changes.map(({ path }) => parentOf(path)));

  // A folder stays writable until all in it is done.
  for (const { path } of outermostFirst.filter(({ before }) => before?.type === "folder")) {
    const now = current(path);
    if (now?.type === "folder") inFolder(path, (pinned) => chmodSync(onDisk(pinned), now.mode | 0o700));
  }
  for (const folder of parents)
    if (isFolder(folder)) inFolder(folder, (pinned) => rmSync(onDisk(below(pinned, DRAFT)), { force: true }));

  for (const { path, before, after } of innermostFirst.filter(mustGoFirst)) {
    const now = current(path);
    if (!now || matches(now, after)) continue;
    if (!matches(now, before)) skipped.add(path);
    else if (now.type !== "folder") at(path, (pinned) => rmSync(onDisk(pinned)));
    else at(path, (pinned) => removeIfEmpty(pinned) || skipped.add(path));
  }

  for (const change of outermostFirst) {
    const { path, before, after } = change;
    const now = current(path);
    if (!after || skipped.has(path) || matches(now, after)) continue;
    const isExpected = matches(now, mustGoFirst(change) ? null : before);
    if (isExpected && isFolder(parentOf(path)))
      at(path, (pinned, folder) => create(objects, after, pinned, below(folder, DRAFT)));
    else skipped.add(path);
  }

  for (const folder of parents)
    if (isFolder(folder))
      withOpen(below(root, folder), O_RDONLY | O_DIRECTORY, (descriptor) => fsyncSync(descriptor));
  for (const { path, before, after } of innermostFirst) {
    const wanted = after?.type === "folder" ? after : before;
    if (wanted?.type === "folder" && isFolder(path))
      inFolder(path, (pinned) => chmodSync(onDisk(pinned), wanted.mode));
  }
  return [...skipped];
}

/** A file or a link replaces another in one step. A folder can't. */
function mustGoFirst({ before, after }: Change): boolean {
  return before !== null && (!after || (before.type === "folder") !== (after.type === "folder"));
}

/** Folders get their modes last, so until then any folder is as good as another. */
function matches(now: Version, wanted: Version): boolean {
  return now?.type === "folder" ? wanted?.type === "folder" : isSame(now, wanted);
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(onDisk(folder));
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOTEMPTY") return false;
    throw error;
  }
}

function create(objects: Objects, version: NonNullable<Version>, path: string, draft: string): void {
  if (version.type === "folder") return void mkdirSync(onDisk(path), 0o700);
  try {
    if (version.type === "link") symlinkSync(onDisk(version.target), onDisk(draft));
    else if (version.type === "file") writeDraft(draft, objects.read(version.hash), version);
    renameSync(onDisk(draft), onDisk(path));
  } finally {
    rmSync(onDisk(draft), { force: true });
  }
}

function writeDraft(draft: string, bytes: Buffer, { mode, owner }: Extract<Version, { type: "file" }>): void {
  const descriptor = openSync(onDisk(draft), O_WRONLY | O_CREAT | O_EXCL, 0o600);
  try {
    writeFileSync(descriptor, bytes);
    // Only root may give a file away; anyone else's copy is simply their own.
    if (process.getuid?.() === 0) fchownSync(descriptor, ...owner);
    fchmodSync(descriptor, mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

import { createHash } from "node:crypto";
import { constants, fstatSync, lstatSync, readFileSync, readlinkSync, readSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode } from "@/lib/common/text";
import type { GapCode } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import { isInGit } from "./coverage";
import { hashOf } from "./objects";
import type { Entry, Moved, Tree, Unsaved } from "./path-states";
import { ancestorsOf, below, inFolderSync, nameOf, namesIn, onDisk, parentOf, withOpen } from "./paths";

/** How files' contents are taken in. */
export interface Reader {
  maxBytes: number;
  /** Returns their hash, or nothing if there is no room for them. */
  keep(bytes: Buffer): string | undefined;
  /** A larger file counts as a file too, with its hash, though its contents aren't kept. */
  hashesLarger?: true;
}

export const WITHOUT_SAVING: Reader = { maxBytes: LIMITS.checkpointFileBytes, keep: hashOf };

const NO_READING: Reader = { maxBytes: -1, keep: () => undefined };

function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}

/** Within a tick of the file system's clock, a file can change and keep its stamp. Some clocks tick every two seconds. */
function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);
}

/** Inodes are used again, so the time of birth goes with one. */
function identityOf({ ino, birthtimeMs }: Stats): string {
  return `${ino}-${birthtimeMs}`;
}

export function unsaved(why: GapCode, stats?: Stats): Unsaved {
  if (!stats) return { type: "unsaved", why, stamp: "" };
  return { type: "unsaved", why, stamp: stats.isDirectory() ? "" : stampOf(stats), id: identityOf(stats) };
}

/** The size that is part of an unsaved file's stamp. */
export function sizeOf({ stamp }: Unsaved): number {
  return Number(stamp.split(" ")[1] ?? 0);
}

/** `undefined` if nothing is there, and an entry if that can't be told. */
export function statOf(path: string): Stats | Entry | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    return errorCode(error) === "ENOTDIR" ? undefined : unsaved("unreadable");
  }
}

/** What is at an absolute path, with a file's contents given to the reader. */
export function entryAt(path: string, stats: Stats, reader: Reader): Entry | null {
  if (stats.isDirectory()) return { type: "folder", mode: stats.mode & 0o7777 };
  if (!stats.isFile() && !stats.isSymbolicLink()) return unsaved("special");
  const isLarger = stats.size > reader.maxBytes;
  if (isLarger && !reader.hashesLarger)
    return unsaved(stats.size > LIMITS.checkpointFileBytes ? "too_large" : "no_room", stats);
  let read: { now: Stats; seen: Entry["seen"]; contents: Buffer | string };
  try {
    if (stats.isSymbolicLink()) return { type: "link", target: targetOf(path) };
    read = withOpen(path, constants.O_RDONLY | constants.O_NONBLOCK, (descriptor) => {
      const now = fstatSync(descriptor);
      return {
        now,
        seen: isSettled(now) ? [now.ino, now.ctimeMs] : undefined,
        contents: isLarger ? hashInPieces(descriptor) : readFileSync(descriptor),
      };
    });
  } catch (error) {
    return errorCode(error) === "ENOENT" ? null : unsaved("unreadable", stats);
  }
  const { now, seen, contents } = read;
  const hash = typeof contents === "string" ? contents : reader.keep(contents);
  if (!hash) return unsaved("no_room", now);
  return {
    type: "file",
    mode: now.mode & 0o7777,
    size: typeof contents === "string" ? now.size : contents.length,
    hash,
    owner: [now.uid, now.gid],
    ...(now.nlink > 1 && { linked: { inode: now.ino, names: now.nlink } }),
    seen,
  };
}

function hashInPieces(descriptor: number): string {
  const [hash, piece] = [createHash("sha256"), Buffer.allocUnsafe(2 ** 20)];
  for (let length = readSync(descriptor, piece); length > 0; length = readSync(descriptor, piece))
    hash.update(piece.subarray(0, length));
  return hash.digest("hex");
}

function targetOf(link: string): string {
  return inFolderSync(dirname(link), (pinned) =>
    nameOf(readlinkSync(onDisk(below(pinned, basename(link))), "buffer")),
  );
}

/** A name as a file system sees it that ignores case, and whether an accent is composed. */
export function folded(path: string): string {
  return path.normalize().toLowerCase();
}

/** The paths, and the folders above them, that differ from another only in what `folded` drops. */
export function lookalikesAmong(paths: string[]): Set<string> {
  const groups = new Map<string, string[]>();
  for (const path of new Set(paths.flatMap((each) => [...ancestorsOf(each), each])))
    groups.set(folded(path), [...(groups.get(folded(path)) ?? []), path]);
  // What lies in two such folders is told apart with them.
  const isOwn = (path: string, group: string[]): boolean =>
    group.some((other) => other !== path && parentOf(other) === parentOf(path));
  return new Set([...groups.values()].flatMap((group) => group.filter((path) => isOwn(path, group))));
}

function isMisspelt(root: string, path: string, lookalikes: Set<string>): boolean {
  return lookalikes.has(path) && !namesIn(below(root, parentOf(path))).includes(basename(path));
}

/**
 * The paths and the folders above them. What lies behind a link isn't in the workspace, so it counts as absent.
 * So does one of the `lookalikes` that is found only under the other's name.
 */
export function lookAt(
  root: string,
  paths: string[],
  reader: Reader,
  lookalikes: Set<string> = lookalikesAmong(paths),
): Tree {
  const tree: Tree = new Map();
  const look = (path: string): Entry | null => {
    const parent = path.includes("/") ? tree.get(parentOf(path)) : undefined;
    if (parent?.type === "unsaved" && !parent.stamp) return parent;
    if (parent !== undefined && parent?.type !== "folder") return null;
    const stats = statOf(below(root, path));
    if (!stats || "type" in stats) return stats ?? null;
    if (isInGit(path)) return unsaved("git");
    return isMisspelt(root, path, lookalikes) ? null : entryAt(below(root, path), stats, reader);
  };
  for (const path of paths)
    for (const each of [...ancestorsOf(path), path]) if (!tree.has(each)) tree.set(each, look(each));
  return tree;
}

/** What stands at a path as a `Moved`, whatever it is and holds. */
export function movableAt(root: string, path: string, lookalikes: Set<string>): Moved | undefined {
  const folder = parentOf(path);
  if (folder && lookAt(root, [folder], NO_READING, lookalikes).get(folder)?.type !== "folder")
    return undefined;
  const stats = statOf(below(root, path));
  if (!stats || "type" in stats) return undefined;
  if (isMisspelt(root, path, lookalikes)) return undefined;
  return { type: "moved", id: identityOf(stats), isFolder: stats.isDirectory() };
}

import { constants, fstatSync, lstatSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode } from "@/lib/common/text";
import type { GapCode } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import { isInGit } from "./coverage";
import { hashOf } from "./objects";
import { ancestorsOf, below, inFolderSync, nameOf, onDisk, parentOf, withOpen } from "./paths";
import type { Entry, Tree } from "./versions";

/** How files' contents are taken in. */
export interface Reader {
  maxBytes: number;
  /** Returns their hash, or nothing if there is no room for them. */
  keep(bytes: Buffer): string | undefined;
}

export const WITHOUT_SAVING: Reader = { maxBytes: LIMITS.checkpointFileBytes, keep: hashOf };

function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}

/** Within a tick of the file system's clock, a file can change and keep its stamp. Some clocks tick every two seconds. */
function isSettled({ ctimeMs }: Stats): boolean {
  return Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);
}

export function unsaved(why: GapCode, stamp = ""): Entry {
  return { type: "unsaved", why, stamp };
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
  if (stats.size > reader.maxBytes)
    return unsaved(stats.size > LIMITS.checkpointFileBytes ? "too_large" : "no_room", stampOf(stats));
  let read: { now: Stats; seen: Entry["seen"]; bytes: Buffer };
  try {
    if (stats.isSymbolicLink()) return { type: "link", target: targetOf(path) };
    read = withOpen(path, constants.O_RDONLY | constants.O_NONBLOCK, (descriptor) => {
      const now = fstatSync(descriptor);
      return {
        now,
        seen: isSettled(now) ? [now.ino, now.ctimeMs] : undefined,
        bytes: readFileSync(descriptor),
      };
    });
  } catch (error) {
    return errorCode(error) === "ENOENT" ? null : unsaved("unreadable", stampOf(stats));
  }
  const { now, seen, bytes } = read;
  const hash = reader.keep(bytes);
  if (!hash) return unsaved("no_room", stampOf(now));
  return {
    type: "file",
    mode: now.mode & 0o7777,
    size: bytes.length,
    hash,
    owner: [now.uid, now.gid],
    seen,
  };
}

function targetOf(link: string): string {
  return inFolderSync(dirname(link), (pinned) =>
    nameOf(readlinkSync(onDisk(below(pinned, basename(link))), "buffer")),
  );
}

/** The paths and the folders above them. What lies behind a link isn't in the workspace, so it counts as absent. */
export function lookAt(root: string, paths: Iterable<string>, reader: Reader): Tree {
  const tree: Tree = new Map();
  const look = (path: string): Entry | null => {
    const parent = path.includes("/") ? tree.get(parentOf(path)) : undefined;
    if (isInGit(path)) return unsaved("git");
    if (parent?.type === "unsaved" && !parent.stamp) return parent;
    if (parent !== undefined && parent?.type !== "folder") return null;
    const stats = statOf(below(root, path));
    return !stats || "type" in stats ? (stats ?? null) : entryAt(below(root, path), stats, reader);
  };
  for (const path of paths)
    for (const each of [...ancestorsOf(path), path]) if (!tree.has(each)) tree.set(each, look(each));
  return tree;
}

import { constants, fstatSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { statOf } from "./look";
import { below, nameOf, namesIn, withOpen } from "./paths";

// Which files git tracks is read from its index, because git itself would run what a repository's config names.

const MAX_INDEX_BYTES = 256 * 2 ** 20;
const MAX_CACHED = 50;
/** An entry's times, device, inode, mode, owner and size. */
const STAT_BYTES = 40;
const EXTENDED = 0x4000;

const cached = new Map<string, { stamp: string; paths: string[] }>();

/** The tracked paths below an absolute folder, relative to it. The nearest repository around it counts. */
export function trackedBelow(folder: string): string[] {
  let top = dirname(folder);
  for (; !statOf(below(top, ".git")); top = dirname(top)) if (top === dirname(top)) return [];
  const prefix = `${relative(top, folder)}/`;
  const paths = trackedIn(top);
  // The index's paths are sorted, and most folders that are asked about hold none.
  let [low, high] = [0, paths.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((paths[middle] ?? "") < prefix) low = middle + 1;
    else high = middle;
  }
  const found: string[] = [];
  for (let path = paths[low]; path?.startsWith(prefix); path = paths[++low])
    found.push(path.slice(prefix.length));
  return found;
}

/** An index that can't be read tracks nothing. */
function trackedIn(top: string): string[] {
  try {
    const gitDir = gitDirOf(top);
    const stats = statOf(join(gitDir, "index"));
    const stamp = stats && "ino" in stats ? `${stats.ino} ${stats.ctimeMs}` : "";
    const known = cached.get(top);
    if (known?.stamp === stamp) return known.paths;
    // A split index keeps most entries in a shared file.
    const files = namesIn(gitDir).filter((name) => /^(index$|sharedindex\.)/.test(name));
    const paths = files.flatMap((name) => pathsIn(readSmall(join(gitDir, name)))).sort();
    if (cached.size >= MAX_CACHED) cached.clear();
    cached.set(top, { stamp, paths });
    return paths;
  } catch {
    return [];
  }
}

function gitDirOf(top: string): string {
  const marker = below(top, ".git");
  const stats = statOf(marker);
  if (stats && "ino" in stats && stats.isDirectory()) return marker;
  return resolve(top, /^gitdir: (.+)/.exec(readSmall(marker).toString())?.[1] ?? ".git");
}

function readSmall(path: string): Buffer {
  return withOpen(path, constants.O_RDONLY | constants.O_NONBLOCK, (descriptor) => {
    const stats = fstatSync(descriptor);
    return stats.isFile() && stats.size <= MAX_INDEX_BYTES ? readFileSync(descriptor) : Buffer.alloc(0);
  });
}

/** The index doesn't say whether its hashes are SHA-1 or SHA-256. With the wrong length, names disagree with their stated lengths. */
function pathsIn(index: Buffer): string[] {
  return parse(index, 20) ?? parse(index, 32) ?? [];
}

/** Versions 2 to 4 of gitformat-index(5). */
function parse(index: Buffer, hashBytes: number): string[] | undefined {
  if (index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const isCompressed = index.readUInt32BE(4) === 4;
  const paths: string[] = [];
  let previous: Buffer = Buffer.alloc(0);
  for (let start = 12, left = index.readUInt32BE(8); left > 0; left--) {
    let at = start + STAT_BYTES + hashBytes;
    if (at + 4 > index.length) return undefined;
    const flags = index.readUInt16BE(at);
    at += flags & EXTENDED ? 4 : 2;
    // Version 4 says how many bytes to drop from the name before, and then what to add.
    let dropped = isCompressed ? -1 : previous.length;
    for (let byte = isCompressed ? 0x80 : 0; byte & 0x80; ) {
      byte = index[at++] ?? 0;
      dropped = (dropped + 1) * 0x80 + (byte & 0x7f);
    }
    const end = index.indexOf(0, at);
    previous = Buffer.concat([previous.subarray(0, previous.length - dropped), index.subarray(at, end)]);
    if (end < 0 || Math.min(previous.length, 0xfff) !== (flags & 0xfff)) return undefined;
    paths.push(nameOf(previous));
    start = isCompressed ? end + 1 : start + ((end - start + 8) & ~7);
  }
  return paths;
}

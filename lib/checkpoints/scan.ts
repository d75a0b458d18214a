import { existsSync, realpathSync, type Stats } from "node:fs";
import { errorCode } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { hasRebuiltName, isMarkedRebuilt } from "./coverage";
import { entryAt, type Reader, statOf, unsaved } from "./look";
import { below, namesIn, parentOf } from "./paths";
import type { Entry, Tree } from "./versions";

export interface Place {
  root: string;
  /** Weft's own files inside it, as absolute paths. */
  hidden: string[];
}

export interface Walk {
  paths: string[];
  /** For each path: its entry, or its stats if it has yet to be read. */
  found: (Stats | Entry)[];
  /** Of the files that a checkpoint covers. */
  bytes: number;
  /** If so, the folders that `known` lacks weren't all entered. */
  isOverLimit: boolean;
}

/** Lists a workspace without reading any file. */
export function walk({ root, hidden }: Place, known: Tree | undefined): Walk {
  const result: Walk = { paths: [], found: [], bytes: 0, isOverLimit: false };
  const add = (path: string, what: Stats | Entry): void => {
    result.paths.push(path);
    result.found.push(what);
  };
  let [files, folders] = [0, 0];
  let filled: Set<string> | undefined;
  // A mark that a command drops into a folder of real work must not take that work out of the checkpoints.
  const wasCovered = (path: string): boolean => {
    if (known?.get(path)?.type !== "folder") return false;
    filled ??= new Set([...known.keys()].map(parentOf));
    return filled.has(path);
  };

  function enter(folder: string, names: string[]): void {
    const absolute = below(root, folder).replace(/\/?$/, "/");
    for (const name of names) {
      const path = folder ? `${folder}/${name}` : name;
      if (result.isOverLimit && !known?.has(path)) continue;
      const stats = hidden.includes(absolute + name) ? unsaved("private") : statOf(absolute + name);
      if (!stats) continue;
      if ("type" in stats) add(path, stats);
      else if (name.length === 4 && name.toLowerCase() === ".git") add(path, unsaved("git"));
      else if (stats.isDirectory()) visit(path, name, stats);
      else {
        const old = known?.get(path);
        add(path, old && vouchesFor(old, stats) ? old : stats);
        files++;
        if (stats.size <= LIMITS.checkpointFileBytes) result.bytes += stats.size;
      }
      result.isOverLimit =
        Math.max(files, folders) > LIMITS.checkpointFiles || result.bytes > LIMITS.checkpointBytes;
    }
  }

  function visit(path: string, name: string, stats: Stats): void {
    let names: string[] | undefined;
    try {
      names = hasRebuiltName(name) ? undefined : namesIn(below(root, path));
    } catch (error) {
      if (errorCode(error) !== "ENOENT") add(path, unsaved("unreadable"));
      return;
    }
    if (!names || (isMarkedRebuilt(name, names) && !wasCovered(path))) add(path, unsaved("rebuilt"));
    else {
      add(path, stats);
      folders++;
      enter(path, names);
    }
  }

  // A workspace that a command removed, or replaced with a link, holds nothing.
  enter("", existsSync(root) && realpathSync.native(root) === root ? namesIn(root) : []);
  return result;
}

function vouchesFor(entry: Entry, { ino, ctimeMs, size }: Stats): boolean {
  return entry.type === "file" && entry.size === size && entry.seen?.[0] === ino && entry.seen[1] === ctimeMs;
}

/** Reads the files that the walk couldn't vouch for. If nothing differs, the result is `known` itself. */
export function treeOf(root: string, { paths, found }: Walk, known: Tree | undefined, reader: Reader): Tree {
  let isAsKnown = known?.size === paths.length;
  const entries = found.map((what, index): Entry | null => {
    // Only `known` gives a walk the entry of a file.
    if ("type" in what && what.type === "file") return what;
    const path = paths[index] ?? "";
    const entry = "type" in what ? what : entryAt(below(root, path), what, reader);
    isAsKnown &&= JSON.stringify(entry) === JSON.stringify(known?.get(path));
    return entry;
  });
  if (known && isAsKnown) return known;
  return new Map(entries.flatMap((entry, index) => (entry ? [[paths[index] ?? "", entry]] : [])));
}

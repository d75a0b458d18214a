import type { Stats } from "node:fs";
import { errorCode } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { hasRebuiltName, isMarkedRebuilt } from "./coverage";
import { entryAt, type Reader, stampOf, statOf, unsaved } from "./look";
import { below, namesIn, parentOf } from "./paths";
import type { Entry, Tree } from "./versions";

export interface Place {
  root: string;
  /** Weft's own files inside it, as absolute paths. */
  hidden: string[];
}

export interface Walk {
  found: Map<string, Stats | Entry>;
  /** Of the files that a checkpoint covers. */
  bytes: number;
  /** If so, the folders that `known` lacks weren't all entered. */
  isOverLimit: boolean;
}

/** Lists a workspace without reading any file. */
export function walk({ root, hidden }: Place, known: Tree | undefined): Walk {
  const result: Walk = { found: new Map(), bytes: 0, isOverLimit: false };
  const { found } = result;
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
      if ("type" in stats) found.set(path, stats);
      else if (name.length === 4 && name.toLowerCase() === ".git") found.set(path, unsaved("git"));
      else if (stats.isDirectory()) visit(path, name, stats);
      else {
        found.set(path, stats);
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
      if (errorCode(error) !== "ENOENT") found.set(path, unsaved("unreadable"));
      return;
    }
    if (!names || (isMarkedRebuilt(names) && !wasCovered(path))) found.set(path, unsaved("rebuilt"));
    else {
      found.set(path, stats);
      folders++;
      enter(path, names);
    }
  }

  // A workspace that a command removed holds nothing.
  enter("", statOf(root) ? namesIn(root) : []);
  return result;
}

/** Reads the files that `known` doesn't vouch for. If nothing differs, the result is `known` itself. */
export function treeOf(root: string, { found }: Walk, known: Tree | undefined, reader: Reader): Tree {
  const tree: Tree = new Map();
  let isAsKnown = known?.size === found.size;
  for (const [path, stats] of found) {
    const old = known?.get(path);
    const isVouchedFor = old?.type === "file" && !("type" in stats) && old.stamp === stampOf(stats);
    const entry = isVouchedFor ? old : "type" in stats ? stats : entryAt(below(root, path), stats, reader);
    if (entry) tree.set(path, entry);
    isAsKnown &&= entry === old || JSON.stringify(entry) === JSON.stringify(old);
  }
  return known && isAsKnown ? known : tree;
}

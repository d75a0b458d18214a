import { existsSync, realpathSync, type Stats } from "node:fs";
import { errorCode } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";
import { DRAFT_PREFIX } from "@/lib/tools/files/folders";
import { hasRebuiltName, isInGit, isMarkedRebuilt } from "./coverage";
import { entryAt, type Reader, statOf, unsaved } from "./look";
import type { Entry, Tree } from "./path-states";
import { below, namesIn, parentOf } from "./paths";
import { inspectRebuilt } from "./rebuilt";

export interface Place {
  root: string;
  /** Weft's own files inside it, as absolute paths. */
  hidden: string[];
}

export interface Walk {
  paths: string[];
  /** For each path: its entry, or its stats if it has yet to be read. `null` is a covered path in a rebuilt folder that isn't there. */
  found: (Stats | Entry | null)[];
  /** Of the files that a checkpoint covers. */
  bytes: number;
  /** If so, the folders that `known` lacks weren't all entered. */
  isOverLimit: boolean;
}

/** Lists a workspace without reading any file. */
export function walk({ root, hidden }: Place, known: Tree | undefined): Walk {
  const result: Walk = { paths: [], found: [], bytes: 0, isOverLimit: false };
  const add = (path: string, what: Stats | Entry | null): void => {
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
      if (!stats || isDraft(name)) continue;
      if ("type" in stats) add(path, stats);
      else if (name.length === 4 && name.toLowerCase() === ".git") add(path, unsaved("git", stats));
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
    let names: string[];
    try {
      names = namesIn(below(root, path));
    } catch (error) {
      if (errorCode(error) !== "ENOENT") add(path, unsaved("unreadable", stats));
      return;
    }
    if (hasRebuiltName(name) || (isMarkedRebuilt(name, names) && !wasCovered(path))) {
      const { entry, own } = inspectRebuilt(below(root, path), stats, names);
      add(path, entry);
      enterOnly(path, [...own, ...coveredBelow(path)]);
    } else {
      add(path, stats);
      folders++;
      enter(path, names);
    }
  }

  /** Goes into a rebuilt folder along some paths only. All that lies below one of them is covered. */
  function enterOnly(folder: string, paths: string[]): void {
    const ways = new Map<string, string[]>();
    for (const path of paths) {
      const [name = "", ...rest] = path.split("/");
      // An index is the agent's to write, and could name a way out.
      if (/^\.{0,2}$/.test(name)) continue;
      if (!ways.has(name)) ways.set(name, []);
      ways.get(name)?.push(rest.join("/"));
    }
    for (const [name, further] of ways) {
      const path = below(folder, name);
      const stats = statOf(below(root, path));
      const isEnd = further.includes("") || isInGit(name);
      if (stats && isEnd) enter(folder, [name]);
      else if (stats && !("type" in stats) && stats.isDirectory()) enterOnly(path, further);
      else for (const rest of new Set(further)) add(below(path, rest).replace(/\/$/, ""), null);
    }
  }

  /** What an earlier tree covered in a rebuilt folder is looked for again, or its loss would pass unseen. */
  let inRebuilt: Map<string, string[]> | undefined;
  function coveredBelow(folder: string): string[] {
    if (known?.get(folder)?.type !== "unsaved") return [];
    if (!inRebuilt) {
      inRebuilt = new Map();
      // A tree lists what a rebuilt folder holds right after it.
      let last = { prefix: "\0", paths: [""] };
      for (const [path, entry] of known) {
        if (path.startsWith(last.prefix)) entry && last.paths.push(path.slice(last.prefix.length));
        else if (entry?.type === "unsaved" && entry.why === "rebuilt") {
          last = { prefix: `${path}/`, paths: [] };
          inRebuilt.set(path, last.paths);
        }
      }
    }
    return inRebuilt.get(folder) ?? [];
  }

  // A workspace that a command removed, or replaced with a link, holds nothing.
  enter("", existsSync(root) && realpathSync.native(root) === root ? namesIn(root) : []);
  return result;
}

function vouchesFor(entry: Entry, { ino, ctimeMs, size, nlink }: Stats): boolean {
  const isAsSeen = entry.seen?.[0] === ino && entry.seen[1] === ctimeMs;
  return entry.type === "file" && entry.size === size && isAsSeen && (entry.linked?.names ?? 1) === nlink;
}

/** A file that another call or chat is still writing. */
function isDraft(name: string): boolean {
  return (
    name.startsWith(DRAFT_PREFIX) &&
    /^(call_|restoring|moving|overwriting)/.test(name.slice(DRAFT_PREFIX.length))
  );
}

/** Reads the files that the walk couldn't vouch for. If nothing differs, the result is `known` itself. */
export function treeOf(root: string, { paths, found }: Walk, known: Tree | undefined, reader: Reader): Tree {
  let isAsKnown = known?.size === paths.length;
  const entries = found.map((what, index): Entry | null | undefined => {
    // Only `known` gives a walk the entry of a file.
    if (what && "type" in what && what.type === "file") return what;
    const path = paths[index] ?? "";
    const entry = !what || "type" in what ? what : (entryAt(below(root, path), what, reader) ?? undefined);
    isAsKnown &&= JSON.stringify(entry) === JSON.stringify(known?.get(path));
    return entry;
  });
  if (known && isAsKnown) return known;
  return new Map(
    entries.flatMap((entry, index) => (entry === undefined ? [] : [[paths[index] ?? "", entry]])),
  );
}

import type { Stats } from "node:fs";
import { basename } from "node:path";
import { ownWorkAmong } from "./coverage";
import { trackedBelow } from "./git-index";
import { statOf, unsaved } from "./look";
import type { Unsaved } from "./path-states";
import { below, namesIn } from "./paths";

// A folder that a build makes again isn't saved, but people keep work of their own in such folders too.

const SAMPLED_FILES = 8;
const SAMPLED_FOLDERS = 40;
/** A folder with more loose files than this is a cache that keeps them there. */
const LOOSE_FILES = 20;
const MADE_BY_TOOLS = /^(\.|CACHEDIR\.TAG$|activate|file-system\.probe$|.*\.(lock|py[co]|nb[ic])$)/i;

export interface Rebuilt {
  entry: Unsaved;
  /** The paths in it that are covered all the same, relative to it. */
  own: string[];
}

export function inspectRebuilt(folder: string, stats: Stats, names: string[]): Rebuilt {
  const packages = basename(folder) === "node_modules" ? packagesIn(folder, names) : [];
  const clones = packages.filter((path) => statOf(below(folder, `${path}/.git`)));
  // pnpm, Bun, uv and conda link their files to one store, so a write to one changes every project's.
  const stores = names.includes(".pnpm")
    ? [".pnpm"]
    : packages.length > 0
      ? [""]
      : names.includes("bin")
        ? ["lib"]
        : [];
  const shared = stores.filter((name) => isMostlyLinked(below(folder, name)));
  // Caches rename and replace their entries all the time, and tools add hidden ones to the others.
  const isCache = /^(\..*cache|__pycache__|\.next|\.turbo|\.nuxt|\.svelte-kit)$/.test(basename(folder));
  const entries = isCache
    ? undefined
    : Math.max(packages.length, names.filter((name) => !name.startsWith(".")).length);
  return {
    entry: { ...unsaved("rebuilt", stats), entries, ...(shared.length > 0 && { shared }) },
    own: [
      ...ownWorkAmong(basename(folder), names),
      ...(isCache ? [] : looseFilesIn(folder, names)),
      ...clones,
      ...trackedBelow(folder),
    ],
  };
}

/** The files that a person put where builds make only folders, and their scripts among an environment's programs. */
function looseFilesIn(folder: string, names: string[]): string[] {
  const inside = (name: string, pattern: RegExp): string[] =>
    listed(below(folder, name)).flatMap((inner) => (pattern.test(inner) ? `${name}/${inner}` : []));
  const candidates = names.includes("pyvenv.cfg")
    ? [...inside("bin", /\.(sh|py)$/), ...inside("etc", /./)]
    : names.filter((name) => name.includes("."));
  const files = candidates.filter((path) => {
    const stats = MADE_BY_TOOLS.test(basename(path)) ? undefined : statOf(below(folder, path));
    return stats && !("type" in stats) && stats.isFile();
  });
  return files.length > LOOSE_FILES ? [] : files;
}

function packagesIn(folder: string, names: string[]): string[] {
  return names.flatMap((name) => {
    if (!name.startsWith("@")) return name.startsWith(".") ? [] : name;
    return listed(below(folder, name)).map((inner) => `${name}/${inner}`);
  });
}

/** Judges by the first few files of packages, since looking at all would take longer than the rest of a checkpoint. */
function isMostlyLinked(store: string): boolean {
  const stack = [store];
  let [files, linked] = [0, 0];
  for (let left = SAMPLED_FOLDERS; left > 0 && files < SAMPLED_FILES && stack.length > 0; left--) {
    const folder = stack.pop() ?? "";
    for (const name of listed(folder).slice(0, SAMPLED_FILES)) {
      const stats = /^(_|\.)|\.(dist-info|yaml)$/.test(name) ? undefined : statOf(below(folder, name));
      if (!stats || "type" in stats) continue;
      if (stats.isDirectory()) stack.push(below(folder, name));
      if (stats.isFile()) files++;
      if (stats.isFile() && stats.nlink > 1) linked++;
    }
  }
  return linked > files / 2;
}

function listed(folder: string): string[] {
  try {
    return namesIn(folder);
  } catch {
    return [];
  }
}

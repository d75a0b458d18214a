import type { Stats } from "node:fs";
import { basename } from "node:path";
import { ownWorkAmong } from "./coverage";
import { trackedBelow } from "./git-index";
import { statOf, unsaved } from "./look";
import { below, namesIn } from "./paths";
import type { Unsaved } from "./versions";

// A folder that a build makes again isn't saved, but people keep work of their own in such folders too.

const SAMPLED_FILES = 8;
const SAMPLED_FOLDERS = 40;

export interface Rebuilt {
  entry: Unsaved;
  /** The paths in it that are covered all the same, relative to it. */
  own: string[];
}

export function inspectRebuilt(folder: string, stats: Stats, names: string[]): Rebuilt {
  const packages = basename(folder) === "node_modules" ? packagesIn(folder, names) : [];
  const clones = packages.filter((path) => statOf(below(folder, `${path}/.git`)));
  // pnpm, uv and conda link their files to one store, so a write to one changes every project's.
  const stores = names.includes(".pnpm") ? [".pnpm"] : names.includes("bin") ? ["lib"] : [];
  const shared = stores.filter((name) => isMostlyLinked(below(folder, name)));
  // Caches rename and replace their entries all the time, and tools add hidden ones to the others.
  const entries = /^(\..*cache|__pycache__|\.next|\.turbo|\.nuxt|\.svelte-kit)$/.test(basename(folder))
    ? undefined
    : Math.max(packages.length, names.filter((name) => !name.startsWith(".")).length);
  return {
    entry: { ...unsaved("rebuilt", stats), entries, ...(shared.length > 0 && { shared }) },
    own: [...ownWorkAmong(basename(folder), names), ...clones, ...trackedBelow(folder)],
  };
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

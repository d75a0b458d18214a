import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { netOf } from "./history";
import { DRAFTS, type Objects } from "./objects";
import type { PathState } from "./path-states";
import { UPLOAD_NOTES } from "./uploads";

/** A younger draft may be in use, and a younger note of an upload may be needed by a call that a crash cut off. */
const LIFE_MS = new Map([
  [DRAFTS, 60 * 60_000],
  [UPLOAD_NOTES, 30 * 24 * 60 * 60_000],
]);

/** Trees and records that are kept or dropped together. */
export interface Holding {
  trees: string[];
  records: string[];
  /** Records that are needed only for their paths and hashes. */
  lists?: string[];
  /** One task's records, oldest first, of which only the first and the last state of each file are needed. */
  ends?: string[];
}

function* objectsOf(
  objects: Objects,
  { trees, records, lists = [], ends = [] }: Holding,
): Generator<[hash: string, size: number]> {
  const files = (states: Iterable<PathState>): [string, number][] =>
    [...states].flatMap((state) => (state?.type === "file" ? [[state.hash, state.size]] : []));
  for (const hash of [...trees, ...records, ...lists, ...ends])
    yield [hash, statSync(objects.pathOf(hash), { throwIfNoEntry: false })?.size ?? 0];
  const net = netOf(ends.flatMap((hash) => objects.record(hash)?.changes ?? []));
  yield* files(net.flatMap(({ before, after }) => [before, after]));
  for (const hash of trees) yield* files(objects.tree(hash)?.values() ?? []);
  for (const hash of records)
    yield* files(objects.record(hash)?.changes.flatMap(({ before, after }) => [before, after]) ?? []);
}

/** For each holding: the size of the store with it and all before it. */
export function runningSizes(objects: Objects, holdings: Holding[]): number[] {
  const counted = new Set<string>();
  let bytes = 0;
  return holdings.map((holding) => {
    for (const [hash, size] of objectsOf(objects, holding)) {
      if (!counted.has(hash)) bytes += size;
      counted.add(hash);
    }
    return bytes;
  });
}

/** Deletes every object that the holding doesn't need, and returns the size of the rest. */
export function sweep(objects: Objects, holding: Holding): number {
  const needed = new Map(objectsOf(objects, holding));
  let bytes = 0;
  for (const folder of existsSync(objects.folder) ? readdirSync(objects.folder) : []) {
    for (const name of /^[\da-f]{2}$/.test(folder) || LIFE_MS.has(folder)
      ? readdirSync(join(objects.folder, folder))
      : []) {
      const path = join(objects.folder, folder, name);
      const size = needed.get(folder + name);
      const isInUse =
        LIFE_MS.has(folder) &&
        Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < (LIFE_MS.get(folder) ?? 0);
      if (size !== undefined) bytes += size;
      else if (!isInUse) rmSync(path, { force: true });
    }
  }
  return bytes;
}

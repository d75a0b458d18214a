import { LIMITS } from "@/lib/protocol/limits";
import { lookAt } from "./look";
import { mergeLines, type Region, type Sides } from "./merge-lines";
import type { Objects } from "./objects";
import { type FileState, isSame, type PathState } from "./path-states";

// Three-way merges: `ours` and `theirs` both began as `base`, and the result has the changes of both.

/** The lines that stand before, between and after the two sides of a clash. */
export type Markers = [opening: string, middle: string, closing: string];

/** As in git, a file is binary if it has a NUL this early. */
const BINARY_WITHIN = 8000;

/** What is at a path, with a file's contents at hand for a merge. Nothing is saved. */
export function readForMerge(objects: Objects, root: string, path: string): PathState {
  const reader = { maxBytes: LIMITS.mergedFileBytes, keep: (bytes: Buffer) => objects.remember(bytes) };
  return lookAt(root, [path], reader).get(path) ?? null;
}

/** `undefined` if the two sides clash. */
export function mergeStates(objects: Objects, sides: Sides<PathState>): PathState | undefined {
  const { base, ours, theirs } = sides;
  if (isSame(ours, base)) return theirs;
  if (isSame(theirs, base) || isSame(ours, theirs)) return ours;
  // Two people who make the same folder may differ in their umask.
  if (ours?.type === "folder" && theirs?.type === "folder") return ours;
  if (ours?.type !== "file" || theirs?.type !== "file") return undefined;
  if (base?.type !== "file") return !base && ours.hash === theirs.hash ? ours : undefined;

  const mode = changedSide({ base: base.mode, ours: ours.mode, theirs: theirs.mode });
  if (mode === undefined) return undefined;
  const hash = changedSide({ base: base.hash, ours: ours.hash, theirs: theirs.hash });
  if (hash) return { ...ours, mode, hash, size: (hash === ours.hash ? ours : theirs).size };
  const regions = regionsOf(objects, sides);
  return regions?.every(isAgreed) ? withLines(objects, { ...ours, mode }, regions.flat()) : undefined;
}

/** A merge in which `theirs` wins where lines clash. `undefined` unless all three are text. */
export function mergeByForce(objects: Objects, sides: Sides<PathState>): FileState | undefined {
  const { base, ours, theirs } = sides;
  const regions = base?.type === "file" && ours?.type === "file" && regionsOf(objects, sides);
  if (!regions || theirs?.type !== "file") return undefined;
  const mode = changedSide({ base: base.mode, ours: ours.mode, theirs: theirs.mode }) ?? theirs.mode;
  return withLines(
    objects,
    { ...theirs, mode },
    regions.flatMap((region) => (isAgreed(region) ? region : region.theirs)),
  );
}

/** A merge that keeps both sides where they clash. A missing file counts as empty. `undefined` unless all three are text. */
export function mergeWithMarkers(
  objects: Objects,
  sides: Sides<PathState>,
  [opening, middle, closing]: Markers,
): FileState | undefined {
  const file = [sides.ours, sides.theirs].find((side) => side?.type === "file");
  // Against a deletion, every line that is left is in question.
  const regions = regionsOf(objects, sides.ours && sides.theirs ? sides : { ...sides, base: null });
  if (!file || !regions) return undefined;
  const all = regions.filter(isAgreed).flat();
  const clashes = regions.every(isAgreed)
    ? [{ ours: sides.ours ? all : [], theirs: sides.ours ? [] : all }]
    : regions;
  const lines = clashes.flatMap((region: Region) => {
    if (isAgreed(region)) return region;
    const { ours, theirs } = region;
    const end = [...ours, ...theirs][0]?.endsWith("\r\n") ? "\r\n" : "\n";
    return [opening, ...ours, middle, ...theirs, closing].map((line) =>
      line.endsWith("\n") ? line : line + end,
    );
  });
  return withLines(objects, file, lines);
}

/** One byte is one character, so any encoding that keeps its line feeds merges. `undefined` for what isn't such text. */
export function linesOf(objects: Objects, state: PathState): string[] | undefined {
  if (!state) return [];
  if (state.type !== "file" || state.size > LIMITS.mergedFileBytes || !objects.has(state.hash))
    return undefined;
  const bytes = objects.read(state.hash);
  if (bytes.subarray(0, BINARY_WITHIN).includes(0)) return undefined;
  return bytes.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function regionsOf(objects: Objects, sides: Sides<PathState>): Region[] | undefined {
  const [base, ours, theirs] = [sides.base, sides.ours, sides.theirs].map((side) => linesOf(objects, side));
  return base && ours && theirs && mergeLines({ base, ours, theirs });
}

function isAgreed(region: Region): region is string[] {
  return Array.isArray(region);
}

/** `undefined` if both sides changed, and not alike. */
function changedSide<T>({ base, ours, theirs }: Sides<T>): T | undefined {
  return ours === base ? theirs : theirs === base || theirs === ours ? ours : undefined;
}

export function withLines(objects: Objects, file: FileState, lines: string[]): FileState {
  const bytes = Buffer.from(lines.join(""), "latin1");
  return { ...file, size: bytes.length, hash: objects.remember(bytes) };
}

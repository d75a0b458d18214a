import { diffLines } from "diff";
import type { FileChange, FileDiff } from "@/lib/protocol/changes";
import { diffOf, linesIn } from "@/lib/tools/text/diff";
import { decode } from "@/lib/tools/text/encoding";
import type { Objects } from "./objects";
import type { Change, PathState } from "./path-states";
import { ancestorsOf } from "./paths";

/** Past these, every line of a changed file counts as changed. */
const EXACT_BYTES = 2 * 2 ** 20;
const EXACT_MS = 2000;

/** In order of path, and without the folders that a listed path implies. */
export function listed<T extends Change>(changes: T[]): T[] {
  const implied = new Set(changes.flatMap(({ path }) => ancestorsOf(path)));
  const isImplied = ({ path, before, after }: Change): boolean =>
    implied.has(path) && (!before || !after) && (before ?? after)?.type === "folder";
  return changes.filter((change) => !isImplied(change)).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Gives each change as the API lists it. */
export function describer(objects: Objects): (change: Change) => FileChange {
  const deadline = performance.now() + EXACT_MS;
  return ({ path, before, after }) => {
    const subject = after?.type === "unsaved" ? before : (after ?? before);
    const type = subject?.type === "moved" && subject.isFolder ? "folder" : subject?.type;
    const status = !before ? "added" : after ? "modified" : "deleted";
    const count = (): typeof NO_LINES => {
      const [old, fresh] = [textOf(objects, before), textOf(objects, after)];
      return old === undefined || fresh === undefined ? NO_LINES : countLines(old, fresh, deadline);
    };
    const key = JSON.stringify([before, after].map((state) => (state?.type === "file" ? state.hash : state)));
    const lines = counted.get(key) ?? count();
    if (counted.size >= MAX_COUNTED) counted.clear();
    counted.set(key, lines);
    return { path, status, type: type === "link" || type === "folder" ? type : "file", ...lines };
  };
}

const NO_LINES = { lines_added: 0, lines_removed: 0 };

/** A task's total is summed again after each of its calls. */
const counted = new Map<string, typeof NO_LINES>();
const MAX_COUNTED = 20_000;

function countLines(before: string, after: string, deadline: number): typeof NO_LINES {
  if (before === after) return NO_LINES;
  const isExact =
    before && after && before.length + after.length <= EXACT_BYTES && performance.now() < deadline;
  const parts = isExact ? diffLines(before, after, { timeout: 200 }) : undefined;
  if (!parts) return { lines_added: linesIn(after), lines_removed: linesIn(before) };
  const sum = (side: "added" | "removed"): number =>
    parts.reduce((total, part) => total + (part[side] ? part.count : 0), 0);
  return { lines_added: sum("added"), lines_removed: sum("removed") };
}

/** `undefined` for what is binary or wasn't saved. As in git, a link's text is its target. */
function textOf(objects: Objects, state: PathState): string | undefined {
  if (!state || state.type === "folder") return "";
  if (state.type === "link") return state.target;
  return state.type === "file" && objects.has(state.hash)
    ? decode(objects.read(state.hash))?.text
    : undefined;
}

export function hunksOf(objects: Objects, { before, after }: Change): FileDiff | undefined {
  const [old, fresh] = [textOf(objects, before), textOf(objects, after)];
  if (old === undefined || fresh === undefined) return undefined;
  const { diff, truncated = false } = diffOf(old, fresh);
  return { diff, truncated };
}

/** As `git diff` writes it, without the lines that name blobs. */
export function unifiedDiff(objects: Objects, change: Change): FileDiff {
  const { path, before, after } = change;
  const name = (side: string): string =>
    /[\p{Cc}\p{Cs}"\\]/u.test(path) ? JSON.stringify(side + path) : side + path;
  const [from, to] = [before ? name("a/") : "/dev/null", after ? name("b/") : "/dev/null"];
  const modes =
    before && after && "mode" in before && "mode" in after && before.mode !== after.mode
      ? `old mode ${before.mode.toString(8)}\nnew mode ${after.mode.toString(8)}\n`
      : "";
  if (before?.type === "file" && after?.type === "file" && before.hash === after.hash)
    return { diff: modes, truncated: false };
  const hunks = hunksOf(objects, change);
  if (!hunks) return { diff: `${modes}Binary files ${from} and ${to} differ\n`, truncated: false };
  return { ...hunks, diff: modes + (hunks.diff && `--- ${from}\n+++ ${to}\n${hunks.diff}\n`) };
}

import { diffLines } from "diff";
import type { FileChange, FileDiff, Reversed } from "@/lib/protocol/changes";
import { LIMITS } from "@/lib/protocol/limits";
import { diffOf, type Effort, linesIn } from "@/lib/tools/text/diff";
import { decode } from "@/lib/tools/text/encoding";
import { linesOf, readForMerge } from "./merge";
import { hashOf, type Objects } from "./objects";
import type { Change, PathState } from "./path-states";
import { ancestorsOf } from "./paths";
import type { Step } from "./plan";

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

export function hunksOf(objects: Objects, { before, after }: Change, effort?: Effort): FileDiff | undefined {
  const [old, fresh] = [textOf(objects, before), textOf(objects, after)];
  if (old === undefined || fresh === undefined) return undefined;
  const { diff, truncated = false } = diffOf(old, fresh, effort);
  return { diff, truncated };
}

/** Names both sides of a change. */
export function versionOf({ before, after }: Change): string {
  const sides = [before, after].map((state) => (state?.type === "file" ? [state.hash, state.mode] : state));
  return hashOf(Buffer.from(JSON.stringify(sides))).slice(0, 16);
}

const CLASHES_SHOWN = 20;

/** Lists what a plan would do, its conflicts first and with both their sides. */
export function reviewed(objects: Objects, root: string, steps: Step[]): Pick<Reversed, "changes" | "total"> {
  const shown = [...new Set([...steps.filter(({ conflict }) => conflict), ...listed(steps)])];
  const describe = describer(objects);
  const changes = shown.slice(0, LIMITS.listedChanges).map((step, index) => {
    const change = {
      ...describe(step),
      conflict: step.conflict,
      merged: step.merged,
      version: versionOf(step),
    };
    if (!step.conflict || index >= CLASHES_SHOWN) return change;
    if (step.before?.type === "file") readForMerge(objects, root, step.path);
    return { ...change, clash: hunksOf(objects, step, { chars: 20_000, ms: 200 })?.diff };
  });
  return { changes, total: shown.length };
}

/** As `git diff` writes it, without the lines that name blobs. A `whole` one may be longer, and comes with the earlier text. */
export function unifiedDiff(objects: Objects, change: Change, { whole }: { whole?: boolean } = {}): FileDiff {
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
  const hunks = hunksOf(objects, change, whole ? { chars: LIMITS.reviewedChars, ms: 3000 } : undefined);
  if (!hunks) return { diff: `${modes}Binary files ${from} and ${to} differ\n`, truncated: false };
  const old = whole && !hunks.truncated ? textOf(objects, before) : undefined;
  return {
    ...hunks,
    diff: modes + (hunks.diff && `--- ${from}\n+++ ${to}\n${hunks.diff}\n`),
    ...(old !== undefined &&
      old.length <= LIMITS.reviewedChars && {
        before: old,
        version:
          change.before && change.after?.type === "file" && linesOf(objects, change.after)
            ? versionOf(change)
            : undefined,
      }),
  };
}

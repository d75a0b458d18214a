import { structuredPatch } from "diff";
import { headOf } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";

const CONTEXT_LINES = 3;
/** Comparing takes many times the memory of what is compared. */
const COMPARED_CHARS = 8_000_000;

export interface Diff {
  diff: string;
  truncated?: true;
}

/** How long a diff may be, and how long it may be looked for. */
export interface Effort {
  chars: number;
  ms: number;
}

/** Unified hunks, by default up to the limit for a preview. If the smallest diff is too hard to find, all lines go and all lines come. */
export function diffOf(
  wholeBefore: string,
  wholeAfter: string,
  { chars, ms }: Effort = { chars: LIMITS.previewChars, ms: 200 },
): Diff {
  const { before, after, skippedLines } = withoutSameEnds(wholeBefore, wholeAfter);
  const patch =
    before.length + after.length <= COMPARED_CHARS
      ? structuredPatch("", "", before, after, "", "", { context: CONTEXT_LINES, timeout: ms })
      : undefined;
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart + skippedLines, hunk.oldLines)} +${range(hunk.newStart + skippedLines, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  const diff = lines?.join("\n");
  if (diff !== undefined && diff.length <= chars) return { diff };

  // One long run of removed lines must not push out what replaces it.
  const marked = (sign: string, text: string): string =>
    headOf(text, chars / 2)
      .replace(/\n$/, "")
      .replace(/^/gm, sign);
  const changed = (sign: string): string =>
    (lines ?? []).flatMap((line) => (line.startsWith(sign) ? line.slice(1) : [])).join("\n");
  const [removed, added] = lines ? [changed("-"), changed("+")] : [before, after];
  const all = (text: string): string => range(skippedLines + 1, linesIn(text));
  const heading = lines ? "changed lines" : `-${all(before)} +${all(after)}`;
  const whole = [`@@ ${heading} @@`, removed && marked("-", removed), added && marked("+", added)]
    .filter(Boolean)
    .join("\n");
  const isCut = Boolean(lines) || Math.max(removed.length, added.length) > chars / 2;
  return { diff: whole, ...(isCut && { truncated: true }) };
}

/** An empty range is named by the line before it. */
function range(start: number, lines: number): string {
  return `${lines > 0 ? start : start - 1},${lines}`;
}

export function linesIn(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at = text.indexOf("\n", at) + 1 || text.length) count++;
  return count;
}

/** Leaves out the whole lines that both texts start and end with, except for some as context. */
function withoutSameEnds(
  before: string,
  after: string,
): { before: string; after: string; skippedLines: number } {
  const shorter = Math.min(before.length, after.length);
  let [start, tail] = [0, 0];
  while (start < shorter && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  while (start + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;

  let end = before.length - tail;
  // Twice the context, because a change among repeated lines can be placed earlier or later.
  for (let line = 0; line <= 2 * CONTEXT_LINES; line++) {
    start = start > 1 ? before.lastIndexOf("\n", start - 2) + 1 : 0;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  const skippedLines = linesIn(before.slice(0, start));
  return {
    before: before.slice(start, end),
    after: after.slice(start, end + after.length - before.length),
    skippedLines,
  };
}

/** The same hunks with only the lines that changed. */
export function withoutContext(diff: string): string {
  const hunks: { old: number; fresh: number; lines: string[] }[] = [];
  let [old, fresh] = [0, 0];
  let open: (typeof hunks)[number] | undefined;
  for (const line of diff.split("\n")) {
    const [, oldStart, oldCount, freshStart, freshCount] = /^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(line) ?? [];
    // A side without lines names the line before it.
    if (oldStart)
      [old, fresh] = [Number(oldStart) + (oldCount ? 1 : 0), Number(freshStart) + (freshCount ? 1 : 0)];
    if (!/^[-+\\]/.test(line)) open = undefined;
    else if (open) open.lines.push(line);
    else if (!line.startsWith("\\")) {
      open = { old, fresh, lines: [line] };
      hunks.push(open);
    }
    if (/^[- ]/.test(line)) old++;
    if (/^[+ ]/.test(line)) fresh++;
  }
  return hunks
    .flatMap(({ old: from, fresh: to, lines }) => {
      const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
      return [`@@ -${range(from, count("-"))} +${range(to, count("+"))} @@`, ...lines];
    })
    .join("\n");
}

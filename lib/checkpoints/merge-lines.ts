import { diffArrays } from "diff";

// A three-way merge of lines that places each change where git does, so that a clean result is `git merge-file`'s.

export type Sides<T> = Record<"base" | "ours" | "theirs", T>;

/** Lines that both sides agree on, or a clash. */
export type Region = string[] | { ours: string[]; theirs: string[] };

/** Comparing costs the square of this. Past it, all between a side's first and last change counts as one change. */
const MAX_EDITS = 4000;

/** Replaces the base's lines from `start` up to `end`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

export function mergeLines({ base, ours, theirs }: Sides<string[]>): Region[] {
  const [own, others] = [hunksOf(base, ours), hunksOf(base, theirs)];
  const groups: { start: number; end: number; hunks: Hunk[] }[] = [];
  // Changes that touch each other clash, as those that overlap do.
  for (const hunk of [...own, ...others].sort((a, b) => a.start - b.start)) {
    const last = groups.at(-1);
    if (!last || hunk.start > last.end) groups.push({ start: hunk.start, end: hunk.end, hunks: [hunk] });
    else {
      last.end = Math.max(last.end, hunk.end);
      last.hunks.push(hunk);
    }
  }
  const isOwn = new Set(own);
  const regions = groups.flatMap(({ start, end, hunks }, index): Region[] => {
    const between = base.slice(groups[index - 1]?.end ?? 0, start);
    const applied = (some: Hunk[]): string[] => [
      ...some.flatMap((hunk, at) => [...base.slice(some[at - 1]?.end ?? start, hunk.start), ...hunk.lines]),
      ...base.slice(some.at(-1)?.end, end),
    ];
    const [mine, yours] = [hunks.filter((hunk) => isOwn.has(hunk)), hunks.filter((hunk) => !isOwn.has(hunk))];
    if (mine.length === 0 || yours.length === 0) return [between, applied(hunks)];
    const clash = { ours: applied(mine), theirs: applied(yours) };
    return [between, clash.ours.join("") === clash.theirs.join("") ? clash.ours : clash];
  });
  return [...regions, base.slice(groups.at(-1)?.end ?? 0)];
}

function hunksOf(base: string[], side: string[]): Hunk[] {
  const [removed, added] = changedLines(base, side);
  slide(base, removed, added);
  slide(side, added, removed);
  const hunks: Hunk[] = [];
  for (let [start, from] = [0, 0]; start <= base.length; ) {
    const [end, to] = [endOfRun(removed, start), endOfRun(added, from)];
    if (end > start || to > from) hunks.push({ start, end, lines: side.slice(from, to) });
    [start, from] = [end + 1, to + 1];
  }
  return hunks;
}

/** For each line of the two texts, whether the other lacks it. */
function changedLines(base: string[], side: string[]): [boolean[], boolean[]] {
  const shorter = Math.min(base.length, side.length);
  let [head, tail] = [0, 0];
  while (head < shorter && base[head] === side[head]) head++;
  while (head + tail < shorter && base.at(-1 - tail) === side.at(-1 - tail)) tail++;
  const isInner = (lines: string[], at: number): boolean => at >= head && at < lines.length - tail;
  const flags: [boolean[], boolean[]] = [
    base.map((_, at) => isInner(base, at)),
    side.map((_, at) => isInner(side, at)),
  ];
  // A line that only one text has is changed in any case, and leaving those out keeps the comparison short.
  const candidates = (lines: string[], other: Set<string>): number[] =>
    lines.flatMap((line, at) => (isInner(lines, at) && other.has(line) ? at : []));
  const [inBase, inSide] = [candidates(base, new Set(side)), candidates(side, new Set(base))];
  const pieces = diffArrays(inBase, inSide, {
    comparator: (left, right) => base[left] === side[right],
    maxEditLength: MAX_EDITS,
  });
  let [left, right] = [0, 0];
  for (const { added, removed, count } of pieces ?? []) {
    if (!added && !removed) {
      for (const at of inBase.slice(left, left + count)) flags[0][at] = false;
      for (const at of inSide.slice(right, right + count)) flags[1][at] = false;
    }
    if (!added) left += count;
    if (!removed) right += count;
  }
  return flags;
}

function endOfRun(changed: boolean[], start: number): number {
  let end = start;
  while (changed[end]) end++;
  return end;
}

/**
 * Among equal lines, a run of changed ones could stand in several places. This joins the runs that can meet,
 * and moves each to the last place where the other text changes too, or else as far down as it goes.
 */
function slide(lines: string[], changed: boolean[], changedInOther: boolean[]): void {
  // Unchanged lines pair up in order, so their number before a run names the same gap in both texts.
  const gapsOfOther = new Set<number>();
  let gap = 0;
  for (const isChanged of changedInOther) {
    if (isChanged) gapsOfOther.add(gap);
    else gap++;
  }
  gap = 0;
  for (let start = 0, end = 0; start < lines.length; start = end + 1, gap++) {
    end = endOfRun(changed, start);
    const moveUp = (): void => {
      changed[--start] = true;
      changed[--end] = false;
      gap--;
      while (changed[start - 1]) start--;
    };
    let facing: number | undefined;
    for (let length = 0; length !== end - start; ) {
      length = end - start;
      while (start > 0 && lines[start - 1] === lines[end - 1]) moveUp();
      facing = gapsOfOther.has(gap) ? gap : undefined;
      while (end < lines.length && lines[start] === lines[end]) {
        changed[start++] = false;
        changed[end] = true;
        end = endOfRun(changed, end);
        if (gapsOfOther.has(++gap)) facing = gap;
      }
    }
    while (facing !== undefined && gap > facing) moveUp();
  }
}

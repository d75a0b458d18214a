import { type ChangeData, type HunkData, type HunkTokens, pickRanges, tokenize } from "react-diff-view";
import { marksOf } from "@/lib/view/changed-words";
import type { DiffLine } from "@/lib/view/diff";
import { lowlight } from "../../markdown/lowlight";

const refractor = {
  highlight: (text: string, language: string) => lowlight.highlight(language, text).children,
};
const HIGHLIGHTED_CHARS = 30_000;

export function asHunk(changes: ChangeData[]): HunkData {
  return { content: "", oldStart: 1, newStart: 1, oldLines: 0, newLines: 0, changes };
}

/**
 * The colours and the changed words of some lines. `lead` are lines before them, in which a comment may have begun.
 * The library's cost grows with the line numbers, so it gets the lines numbered from 1.
 */
export function tokensOf(lines: DiffLine[], lead: DiffLine[], path: string): HunkTokens {
  const all = [...lead, ...lines];
  const sides = {
    old: all.filter(({ type }) => type !== "insert"),
    new: all.filter(({ type }) => type !== "delete"),
  };
  const changes = [
    ...sides.old.map(
      ({ content }, at): ChangeData => ({ type: "delete", isDelete: true, lineNumber: at + 1, content }),
    ),
    ...sides.new.map(
      ({ content }, at): ChangeData => ({ type: "insert", isInsert: true, lineNumber: at + 1, content }),
    ),
  ];
  const ranges = (side: DiffLine[]): Parameters<typeof pickRanges>[0] =>
    side.flatMap((line, at) =>
      marksOf(line).map((mark) => ({ ...mark, lineNumber: at + 1, change: line.type })),
    );
  const enhancers = [pickRanges(ranges(sides.old), ranges(sides.new))];
  const language = /(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "";
  const isShort = all.reduce((sum, { content }) => sum + content.length, 0) <= HIGHLIGHTED_CHARS;
  const found = tokenize(
    [asHunk(changes)],
    isShort && lowlight.registered(language)
      ? { highlight: true, refractor, language, enhancers }
      : { enhancers },
  );

  const tokens: HunkTokens = { old: [], new: [] };
  for (const side of ["old", "new"] as const)
    for (const [at, line] of sides[side].entries()) {
      const number = line.type === "normal" ? line[`${side}LineNumber`] : line.lineNumber;
      tokens[side][number - 1] = found[side][at] ?? [];
    }
  return tokens;
}

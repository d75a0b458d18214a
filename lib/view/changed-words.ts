import { diffWordsWithSpace } from "diff";
import type { DiffLine } from "./diff";

/** A piece of a line. `space` is white space that changed, which would otherwise not show. */
export interface Mark {
  type: "edit" | "space";
  start: number;
  length: number;
}

const COMPARED_CHARS = 20_000;
const MAX_EDITS = 400;
/** Lines with less in common were written anew, and marks would only be noise. */
const LEAST_KEPT = 0.25;

type Block = NonNullable<DiffLine["block"]>;

const known = new WeakMap<Block, Map<DiffLine, Mark[]>>();

export function marksOf(line: DiffLine): Mark[] {
  if (!line.block) return [];
  const marks = known.get(line.block) ?? compare(line.block);
  known.set(line.block, marks);
  const trailing = line.content.length - line.content.replace(/\r$/, "").trimEnd().length;
  const start = line.content.length - trailing;
  return (
    marks.get(line) ??
    (line.type === "insert" && trailing > 0 ? [{ type: "space", start, length: trailing }] : [])
  );
}

function compare({ removed, added }: Block): Map<DiffLine, Mark[]> {
  const [old = "", fresh = ""] = [removed, added].map((lines) =>
    lines.map(({ content }) => content).join("\n"),
  );
  const isComparable = removed.length > 0 && added.length > 0 && old.length + fresh.length <= COMPARED_CHARS;
  const pieces = isComparable ? diffWordsWithSpace(old, fresh, { maxEditLength: MAX_EDITS }) : undefined;
  const solid = (text: string): number => text.replace(/\s/g, "").length;
  const kept = solid(
    pieces?.flatMap((piece) => (piece.added || piece.removed ? [] : piece.value)).join("") ?? "",
  );
  const marks = new Map<DiffLine, Mark[]>();
  if (!pieces || kept < LEAST_KEPT * Math.min(solid(old), solid(fresh))) return marks;

  for (const [lines, own, other] of [
    [removed, "removed", "added"],
    [added, "added", "removed"],
  ] as const) {
    let [index, start] = [0, 0];
    for (const piece of pieces.filter((each) => !each[other])) {
      for (const [at, text] of piece.value.split("\n").entries()) {
        if (at > 0) [index, start] = [index + 1, 0];
        const line = lines[index];
        const mark: Mark = { type: text.trim() ? "edit" : "space", start, length: text.length };
        if (line) marks.set(line, [...(marks.get(line) ?? []), ...(piece[own] && text ? [mark] : [])]);
        start += text.length;
      }
    }
  }
  return marks;
}

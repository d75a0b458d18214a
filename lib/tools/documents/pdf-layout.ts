import { type Piece, readsRightToLeft } from "./pdf-lines";

type Line = Piece[];

const COLUMN_LINES = 3;
const PROSE_CHARS = 18;
/** A table's wrapped cell is a line with one phrase, this near to a row. */
const WRAPPED_LINES = 2;
const ROW_GAP = 1.25;

/** A page's text in reading order: columns one after the other, and a table's cells below their headers. */
export function layOut(lines: Line[]): string {
  const split = findColumns(lines);
  if (!split) return aligned(lines);
  const { start, end, gutter } = split;
  const side = (isLeft: boolean): Line[] =>
    lines
      .slice(start, end)
      .map((line) => line.filter(({ left }) => left < gutter === isLeft))
      .filter((line) => line.length > 0);
  const columns = [side(true), side(false)];
  if (
    readsRightToLeft(
      columns
        .flat(2)
        .map(({ text }) => text)
        .join(""),
    )
  )
    columns.reverse();
  return [lines.slice(0, start), ...columns, lines.slice(end)]
    .filter((part) => part.length > 0)
    .map(layOut)
    .join("\n\n");
}

/** The longest run of lines that a gutter parts into two columns of prose. */
function findColumns(lines: Line[]): { start: number; end: number; gutter: number } | undefined {
  let best: ReturnType<typeof findColumns>;
  const starts = new Map<number, number>();
  for (const { left } of lines.flat()) starts.set(Math.round(left), (starts.get(Math.round(left)) ?? 0) + 1);
  // A column of text from the right begins at its other edge.
  const ends = lines.flatMap((line) => line.slice(0, -1).map(({ right }) => Math.ceil(right) + 2));
  const repeated = [...starts].flatMap(([left, count]) => (count >= 2 ? left : []));
  for (const edge of new Set([...repeated, ...ends])) {
    const gutter = edge - 1;
    for (let start = 0, end = 0; start < lines.length; start = end + 1) {
      for (
        end = start;
        end < lines.length && !lines[end]?.some(({ left, right }) => left < gutter && right > gutter);
      )
        end++;
      if (
        end - start > (best ? best.end - best.start : COLUMN_LINES - 1) &&
        areColumns(lines.slice(start, end), gutter)
      )
        best = { start, end, gutter };
    }
  }
  return best;
}

/** A table has gutters too. Prose is drawn column by column, or else its sentences run on from line to line. */
function areColumns(lines: Line[], gutter: number): boolean {
  const sides = [
    lines.flatMap((line) => line.findLast(({ left }) => left < gutter) ?? []),
    lines.flatMap((line) => line.find(({ left }) => left >= gutter) ?? []),
  ];
  const shareOf = (phrases: Piece[], test: (phrase: Piece) => boolean): number =>
    phrases.filter(test).length / phrases.length;
  const isProse = ({ text, left, right, size }: Piece): boolean =>
    text.length >= PROSE_CHARS || right - left > 10 * size;
  const fewest = Math.min(...sides.map(({ length }) => length));
  const prose = sides.filter((side) => shareOf(side, isProse) >= 0.5);
  if (fewest < COLUMN_LINES || prose.length === 0) return false;
  const drawn = sides.flat().sort((a, b) => a.order - b.order);
  const crossings = drawn.filter(
    ({ left }, index) => index > 0 && left < gutter !== (drawn[index - 1]?.left ?? 0) < gutter,
  ).length;
  const runsOn = prose.every((side) => shareOf(side, ({ text }) => /^\p{Ll}/u.test(text)) > 0.5);
  // A sidebar of short lines, beside prose.
  if (prose.length === 1) return crossings === 1 && runsOn;
  // Between these two lies a table with wrapped cells, which is drawn cell by cell.
  return crossings <= Math.max(1, fewest / 3) || (runsOn && crossings > 1.5 * fewest);
}

/** Lines with several phrases get them at their places, on one scale for each table. */
function aligned(lines: Line[]): string {
  const hasRow = (from: number, to: number): boolean =>
    lines.slice(Math.max(0, from), to).some(({ length }) => length > 1);
  const inTable = lines.map(
    (_, index) => hasRow(index - WRAPPED_LINES, index + 1) && hasRow(index, index + WRAPPED_LINES + 1),
  );
  // A cell may wrap for any number of lines, above its row's middle as below. They begin where its column does.
  const columns = new Set(lines.flatMap((line) => line.slice(1).map(({ left }) => Math.round(left))));
  for (const index of [...lines.keys(), ...[...lines.keys()].reverse()])
    inTable[index] ||=
      columns.has(Math.round(lines[index]?.[0]?.left ?? -1)) &&
      Boolean(inTable[index - 1] || inTable[index + 1]);
  const blocks: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    if (!inTable[index] || !inTable[index - 1]) blocks.push([]);
    blocks.at(-1)?.push(line);
  }
  return blocks
    .flatMap((block) => {
      const margin = Math.min(...block.flatMap(([first]) => first?.left ?? []));
      const widths = block.flatMap((line) =>
        line.map(({ text, left, size }, index) =>
          Math.max(
            size / 5,
            Math.min(
              size / 2,
              ((line[index + 1]?.left ?? Number.POSITIVE_INFINITY) - left) / (text.length + 2),
            ),
          ),
        ),
      );
      const charWidth = Math.max(1, Math.min(...widths));
      const gaps = block.map(([own], index) => (own?.y ?? 0) - (block[index - 1]?.[0]?.y ?? Number.NaN));
      // Where cells wrap, only a wider gap shows that the next row begins.
      const leading = Math.min(...gaps.filter((gap, index) => gap > (block[index]?.[0]?.size ?? 0)));
      return block.map(
        (line, index) =>
          ((gaps[index] ?? 0) > ROW_GAP * leading ? "\n" : "") +
          line.reduce(
            (row, { text, left }) =>
              (row && `${row}  `).padEnd(Math.min(Math.round((left - margin) / charWidth), 1000)) + text,
            "",
          ),
      );
    })
    .join("\n");
}

import { type Piece, readsRightToLeft } from "./pdf-lines";

type Line = Piece[];

const COLUMN_LINES = 3;
const PROSE_CHARS = 18;
/** A table's wrapped cell is a line with one phrase, this near to a row. */
const WRAPPED_LINES = 2;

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
  if (sides.some((side) => side.length < COLUMN_LINES || shareOf(side, isProse) < 0.5)) return false;
  const drawn = sides.flat().sort((a, b) => a.order - b.order);
  const crossings = drawn.filter(
    ({ left }, index) => index > 0 && left < gutter !== (drawn[index - 1]?.left ?? 0) < gutter,
  ).length;
  return (
    crossings <= Math.max(1, Math.min(...sides.map(({ length }) => length)) / 3) ||
    sides.every((side) => shareOf(side, ({ text }) => /^\p{Ll}/u.test(text)) > 0.5)
  );
}

/** Lines with several phrases get them at their places, on one scale for each table. */
function aligned(lines: Line[]): string {
  const isInTable = (index: number): boolean => {
    const hasRow = (from: number, to: number): boolean =>
      lines.slice(Math.max(0, from), to).some(({ length }) => length > 1);
    return hasRow(index - WRAPPED_LINES, index + 1) && hasRow(index, index + WRAPPED_LINES + 1);
  };
  const blocks: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    if (!isInTable(index) || index === 0 || !isInTable(index - 1)) blocks.push([]);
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
      return block.map((line) =>
        line.reduce(
          (row, { text, left }) =>
            (row && `${row}  `).padEnd(Math.min(Math.round((left - margin) / charWidth), 1000)) + text,
          "",
        ),
      );
    })
    .join("\n");
}

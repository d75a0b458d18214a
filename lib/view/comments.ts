import type { DiffLine } from "./diff";

/** A remark on some lines of a diff. */
export interface Comment {
  id: string;
  path: string;
  /** The lines were removed, and their numbers are the old file's. */
  isOld: boolean;
  from: number;
  /** The lines from there on, as they were when the comment was begun. */
  code: string[];
  text: string;
  /** New with each change. */
  revision: string;
}

export function lastLineOf({ from, code }: Comment): number {
  return from + code.length - 1;
}

/** A line's number in the old or the new file, if it is in that one. */
export function numberOn({ isOld }: Pick<Comment, "isOld">, line: DiffLine): number | undefined {
  if (line.type === "normal") return isOld ? line.oldLineNumber : line.newLineNumber;
  return isOld === (line.type === "delete") ? line.lineNumber : undefined;
}

/** Where a comment's lines begin now: the place nearest to its own that has the same code. */
export function placeIn(all: DiffLine[], comment: Comment): number | undefined {
  const side = all.filter((line) => numberOn(comment, line) !== undefined);
  const places = side.flatMap((line, at) =>
    comment.code.every((text, index) => side[at + index]?.content === text)
      ? (numberOn(comment, line) ?? [])
      : [],
  );
  // A line that many others equal, such as a closing brace, can't be followed.
  if (places.length > 3) return undefined;
  return places.sort((a, b) => Math.abs(a - comment.from) - Math.abs(b - comment.from))[0];
}

/** Such as "lines 12 to 14". */
export function linesNamed(comment: Comment): string {
  const { from, code, isOld } = comment;
  return (
    (isOld ? "removed " : "") + (code.length > 1 ? `lines ${from} to ${lastLineOf(comment)}` : `line ${from}`)
  );
}

export function promptOf(comments: Comment[]): string {
  const parts = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.from - b.from)
    .map((comment) => {
      const code = comment.code.join("\n");
      const fence = "`".repeat(Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
      return `${comment.path}, ${linesNamed(comment)}:\n${fence}\n${code}\n${fence}\n${comment.text.trim()}`;
    });
  return ["Please address these comments on your changes.", ...parts].join("\n\n");
}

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

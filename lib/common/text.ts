function splitsPair(text: string, at: number): boolean {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff;
}

/** At most `length` code units from the start, never half a character. */
export function headOf(text: string, length: number): string {
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

/** At most `length` code units from the end, never half a character. */
export function tailOf(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

export function omissionNotice(count: number): string {
  return `\n[… ${formatCount(count)} characters omitted …]\n`;
}

/** Keeps about `length` characters, half from each end, and says how many are missing. */
export function keepEnds(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = headOf(text, Math.floor(length / 2));
  const tail = tailOf(text, Math.floor(length / 2));
  return head + omissionNotice(text.length - head.length - tail.length) + tail;
}

/** Only the last state of each line that was drawn again after a `\r`. */
export function lastStates(output: string): string {
  return output
    .split("\n")
    .map((line) => line.slice(line.lastIndexOf("\r") + 1))
    .join("\n");
}

export function ellipsize(text: string, length: number): string {
  return text.length <= length ? text : `${headOf(text, length - 1).trimEnd()}…`;
}

/** Without the pair of quotes that a shell or a file manager puts around a copied value. */
export function unquoted(text: string): string {
  return text.replace(/^(["'])(.*)\1$/, "$2");
}

export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system, database or Weft error, looking through wrappers. */
export function errorCode(error: unknown): string | undefined {
  if (typeof error !== "object" || error === null) return undefined;
  if ("code" in error && typeof error.code === "string") return error.code;
  return "cause" in error ? errorCode(error.cause) : undefined;
}

/** With each run of white space as one space, and none at its ends. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

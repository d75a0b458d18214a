export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The parsed value, or `undefined`, which no JSON text can mean. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parseObject(text: string): Record<string, unknown> | undefined {
  const value = parseJson(text);
  return isRecord(value) ? value : undefined;
}

/** Finds where a JSON object or array ends as its text arrives, reading each character once. */
export class JsonScanner {
  private depth = 0;
  private inString = false;
  private escaped = false;
  /** The deepest nesting so far. */
  deepest = 0;

  /** The length of the prefix of `piece` that closes the outermost bracket, or -1. */
  feed(piece: string): number {
    for (let index = 0; index < piece.length; index++) {
      const char = piece[index];
      if (this.escaped) this.escaped = false;
      else if (char === '"') this.inString = !this.inString;
      else if (this.inString) this.escaped = char === "\\";
      else if (char === "{" || char === "[") this.deepest = Math.max(this.deepest, ++this.depth);
      else if ((char === "}" || char === "]") && --this.depth === 0) return index + 1;
    }
    return -1;
  }
}

const OPENER = /^( {0,3})(`{3,}(?!.*`)|~{3,})[ \t]*(.*)$/;
const ANY_FENCE = /^[ \t]*(`{3,}(?!.*`)|~{3,})[ \t]*(.*)$/;
const HOLDS_MARKDOWN = /^(markdown|mdx?|rmd|gfm)\b/i;

export interface Fence {
  indent: string;
  marker: string;
  info: string;
  /** The lines inside it. */
  lines: string[];
  isClosed: boolean;
}

/**
 * The fenced block that begins at a line, if one does. Models don't lengthen the fence around a
 * Markdown document that has fences of its own, so inside one those are counted.
 */
export function fenceAt(lines: string[], start: number): Fence | undefined {
  const [, indent = "", marker, info = ""] = OPENER.exec(lines[start] ?? "") ?? [];
  if (!marker) return undefined;
  const nests = HOLDS_MARKDOWN.test(info);
  let depth = 0;
  let end = start + 1;
  for (; end < lines.length; end++) {
    const line = lines[end] ?? "";
    const [, own, label] = ANY_FENCE.exec(line) ?? [];
    if (!own?.startsWith(marker)) continue;
    if (nests && (label || (depth === 0 && introducesCode(lines, end)))) depth++;
    else if (label) continue;
    else if (depth > 0) depth--;
    else if (OPENER.test(line)) break;
  }
  return {
    indent,
    marker,
    info: info.trim(),
    lines: lines.slice(start + 1, end),
    isClosed: end < lines.length,
  };
}

/** A bare fence that opens stands after a gap, a heading or a colon, and right before its code. */
function introducesCode(lines: string[], at: number): boolean {
  return /^\s*$|^#|[:：]\s*$/.test(lines[at - 1] ?? "") && Boolean(lines[at + 1]?.trim());
}

/** A fence that nothing in the text can close. */
export function fenced(text: string, info: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const marker = "`".repeat(longest + 1);
  return `${marker}${info}\n${text.replace(/\n$/, "")}\n${marker}`;
}

/** The text as any Markdown reader takes it the way the page does, with nothing left open to swallow what follows. */
export function selfContained(markdown: string): string {
  const lines = markdown.split(/\r\n?|\n/);
  const result: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const fence = fenceAt(lines, at);
    if (!fence) {
      result.push((lines[at] ?? "").replace(/^( {0,3})(?=<(!|\?|script|pre|style|textarea))/i, "$1\\"));
      continue;
    }
    const { indent, marker, info } = fence;
    const inner = fence.lines.flatMap((line) => ANY_FENCE.exec(line)?.[1] ?? []);
    const longest = inner.reduce(
      (most, run) => Math.max(most, run.startsWith(marker) ? run.length + 1 : 0),
      0,
    );
    const outer = indent + marker.padEnd(longest, marker[0]);
    result.push([outer + info, ...fence.lines, outer].join("\n"));
    at += fence.lines.length + 1;
  }
  return result.join("\n");
}

import { structuredPatch } from "diff";
import { headOf } from "@/lib/common/text";
import { LIMITS } from "@/lib/protocol/limits";

const CONTEXT_LINES = 3;
const TIMEOUT_MS = 200;

export interface Diff {
  diff: string;
  truncated?: true;
}

/** Unified hunks, up to the limit for a preview. If the smallest diff takes too long to find, all lines go and all lines come. */
export function diffOf(before: string, after: string): Diff {
  const patch = structuredPatch("", "", before, after, "", "", {
    context: CONTEXT_LINES,
    timeout: TIMEOUT_MS,
  });
  const lines = patch?.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
  const diff = lines?.join("\n");
  if (diff !== undefined && diff.length <= LIMITS.previewChars) return { diff };
  // One long run of removed lines must not push out what replaces it.
  const marked = (sign: string, text: string): string =>
    headOf(text, LIMITS.previewChars / 2)
      .replace(/\n$/, "")
      .replace(/^/gm, sign);
  const changed = (sign: string): string =>
    (lines ?? []).flatMap((line) => (line.startsWith(sign) ? line.slice(1) : [])).join("\n");
  const [removed, added] = lines ? [changed("-"), changed("+")] : [before, after];
  const whole = [
    lines ? "@@ changed lines @@" : "@@ whole file @@",
    removed && marked("-", removed),
    added && marked("+", added),
  ]
    .filter(Boolean)
    .join("\n");
  const isCut = Boolean(lines) || Math.max(removed.length, added.length) > LIMITS.previewChars / 2;
  return { diff: whole, ...(isCut && { truncated: true }) };
}

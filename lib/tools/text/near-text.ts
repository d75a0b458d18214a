import { distance } from "fastest-levenshtein";
import { ellipsize, oneLine } from "@/lib/common/text";

const MAX_LINES = 20_000;
const COMPARED_CHARS = 200;
const SHOWN_LINES = 40;

const squeezed = (line: string): string => oneLine(line).slice(0, COMPARED_CHARS);

/** From 0 to 1. A line that holds the other counts as nearly the same, since text may start or end inside one. */
function likeness(wanted: string, line: string): number {
  if (wanted === line) return 1;
  if (wanted.length >= 3 && line.includes(wanted)) return 0.9;
  return 1 - distance(wanted, line) / Math.max(wanted.length, line.length);
}

/** Shows the lines of `text` that come closest to `wanted`, if any are close. */
export function closestLines(text: string, wanted: string): string | undefined {
  const lines = text.split("\n", MAX_LINES);
  const target = wanted
    .replace(/^\s*\n|\n\s*$/g, "")
    .split("\n")
    .map(squeezed);
  const plain = lines.map(squeezed);
  // The longest line is the most telling, and narrows the places that are worth comparing whole.
  const anchor = target.reduce(
    (best, line, index) => (line.length > (target[best]?.length ?? 0) ? index : best),
    0,
  );
  const compared = target.slice(0, SHOWN_LINES);
  const [best] = plain
    .map((line, index) => ({
      start: Math.max(0, index - anchor),
      score: likeness(target[anchor] ?? "", line),
    }))
    .sort((a, b) => b.score - a.score)
    .slice(0, 50)
    .map(({ start }) => ({
      start,
      score:
        compared.reduce((sum, line, offset) => sum + likeness(line, plain[start + offset] ?? ""), 0) /
        compared.length,
    }))
    .sort((a, b) => b.score - a.score);
  if (!best || best.score < 0.5) return undefined;

  const shown = lines.slice(best.start, best.start + compared.length).map((line) => ellipsize(line, 400));
  const place =
    shown.length > 1
      ? `Lines ${best.start + 1} to ${best.start + shown.length} are`
      : `Line ${best.start + 1} is`;
  return `${place} closest${best.score === 1 ? ", with other indentation or spaces" : ""}:\n${shown.join("\n")}`;
}

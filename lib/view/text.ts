import { parseObject } from "@/lib/common/json";

const ESC = "\x1b";
const BELL = "\x07";
/** Control sequences, titles and links, and two-character escapes. One cut off at the end counts too. */
const ANSI = new RegExp(
  `${ESC}(?:\\[[0-?]*[ -/]*(?:[@-~]|$)|\\][^${BELL}${ESC}\\n]*(?:${BELL}|${ESC}\\\\)?|[ -/]*[0-~]|$)`,
  "g",
);
/** Whatever draws nothing, moves other text, or passes for a plain space. */
const INVISIBLE = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\u115f\u1160\u3164\uffa0])/u;

/** Output as a terminal would leave it: without escape codes, and with only the last state of a progress line. */
export function terminalText(output: string): string {
  return output
    .replace(ANSI, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
}

/** Splits text so that characters which could disguise it can be shown by their code. */
export function revealed(text: string): { text: string; hidden: boolean; offset: number }[] {
  let offset = 0;
  return text.split(INVISIBLE).map((run, index) => {
    const hidden = index % 2 === 1;
    const code = (run.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    offset += run.length + 1;
    return { text: hidden ? `U+${code}` : run, hidden, offset };
  });
}

/** A call's arguments, or none while they aren't whole. */
export function argumentsOf(json: string): Record<string, unknown> {
  return parseObject(json) ?? {};
}

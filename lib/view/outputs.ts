import { tailOf } from "@/lib/common/text";
import { terminalText } from "./text";

// What of a call's output is worth a person's glance.

/** Weft's notes to the model are sentences in brackets, after the output. */
const ADVICE = /(\n?^\[(?!The job |Timed out)[^\n]* [^\n]*[.)]\]$)+(?=(\n\[[^\n]*\])?\n?(?![\s\S]))/m;

/** The lines with something in them, from the end of an output and without advice that is meant for the model. */
export function lastLines(output: string, chars = 2000): string[] {
  return terminalText(tailOf(output, chars))
    .replace(ADVICE, "")
    .split("\n")
    .filter((line) => line.trim() && !/^`{3,}\w*$/.test(line));
}

/** A test runner's count of what failed, or else of what passed. It is seldom the last line. */
export function verdictIn(lines: string[]): { hasPassed: boolean; line: string } | undefined {
  const failed = lines.findLast((line) =>
    /\b[1-9]\d* (failed|failing)\b|\bfail [1-9]|^(FAIL(ED)?|not ok)\b/.test(line),
  );
  const line = failed ?? lines.findLast((each) => /\d+ (passed|passing)|\bpass \d|^(OK|ok\s.*)$/.test(each));
  return line === undefined
    ? undefined
    : { hasPassed: !failed, line: line.replace(/^[#ℹ=\s]+|[=\s]+$/g, "") };
}

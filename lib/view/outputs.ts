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

/** A test runner's count of what passed, which is seldom its last line. */
export function passedLine(lines: string[]): string | undefined {
  return lines
    .findLast((line) => /\d+ (passed|passing)|\bpass \d/.test(line))
    ?.replace(/^[#ℹ=\s]+|[=\s]+$/g, "");
}

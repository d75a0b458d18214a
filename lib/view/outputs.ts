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

const FAILURE =
  /^\s*(not ok\b|[✖✗✕×●⨯] |E {2,}|(--- )?FAIL(ED)?\b|\d+\) \S|(expected|actual|received|left|right):)|\b\w*(error|exception)(\[\w+\]| [A-Z]+\d+| \[\w+\])?:|\bpanic(ked)?\b|\bfatal:|not found$/i;
const NOISE =
  /^\s*(at |[#ℹ] (\w+ [\d.]+$|Subtest)|npm (ERR!|error)|(error|expected|actual): *(\|-?)?$)|failing tests:|\[as /;

/** The first lines that say what failed, or else the last ones. The exit code follows. */
export function failingLines(output: string, count: number): string[] {
  const all = lastLines(output, 60_000);
  const ending = /^\[.*\]$/.test(all.at(-1) ?? "") ? all.splice(-1) : [];
  const lines = all.filter((line) => !NOISE.test(line));
  const failures = new Set(
    lines.flatMap((line) =>
      FAILURE.test(line.slice(0, 300)) ? line.trim().replace(/ \([\d.]+ ?m?s\)$/, "") : [],
    ),
  );
  return [...(failures.size > 0 ? [...failures].slice(0, count) : lines.slice(-count)), ...ending];
}

/** A test runner's count of what passed, which is seldom its last line. */
export function passedLine(lines: string[]): string | undefined {
  return lines
    .findLast((line) => /\d+ (passed|passing)|\bpass \d/.test(line))
    ?.replace(/^[#ℹ=\s]+|[=\s]+$/g, "");
}

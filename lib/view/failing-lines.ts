import { ellipsize } from "@/lib/common/text";
import { lastLines } from "./outputs";

const LINE_CHARS = 180;

const FAILURE =
  /^\s*(not ok\b|[✖✗✕×●⨯] |E {2,}|(--- )?FAIL(ED)?\b|\d+\) \S|(expected|actual|received|left|right):|[+-] {2,}\S)|\b\w*(error|exception)(\[\w+\]| [A-Z]+\d+| \[\w+\])?:|\bpanic(ked)?\b|\bfatal:|not found$/i;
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
  return [...(failures.size > 0 ? [...failures].slice(0, count) : lines.slice(-count)), ...ending].map(
    (line) => ellipsize(line, LINE_CHARS),
  );
}

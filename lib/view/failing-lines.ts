import { ellipsize, tailOf } from "@/lib/common/text";
import { lastLines } from "./outputs";

const LINE_CHARS = 180;

const FAILURE =
  /^\s*(not ok\b|[✖✗✕×●⨯] |E {2,}|(--- )?FAIL(ED)?\b|\d+\) \S|(expected|actual|received|left|right):|[+-] {2,}\S)|\b\w*(error|exception)(\[\w+\]| [A-Z]+\d+| \[\w+\])?:|\bpanic(ked)?\b|\bfatal:|not found$/i;
const NOISE =
  /^\s*(at |[#ℹ] (\w+ [\d.]+$|Subtest)|npm (ERR!|error)|(error|expected|actual): *(\|-?)?$)|failing tests:|\[as /;
/** How the proxy's notes to the model begin. A program seldom says as clearly what went wrong. */
const REFUSED_HOST = /^\[(The host \S+ is not open|\S+ is not a public address)/gm;

/** The first lines that say what failed, or else the last ones. The exit code follows. */
export function failingLines(output: string, count: number): string[] {
  const all = lastLines(output, 60_000);
  const ending = /^\[.*\]$/.test(all.at(-1) ?? "") ? all.splice(-1) : [];
  const telling = all.filter((line) => !NOISE.test(line));
  const lines = telling.length > 0 ? telling : all.slice(0, count);
  const refusals = [...tailOf(output, 3000).matchAll(REFUSED_HOST)].map(([, words]) => `${words}.`);
  if (refusals.length > 0) return [...refusals.slice(0, count), ...ending];
  const failures = new Set(
    lines.flatMap((line) =>
      FAILURE.test(line.slice(0, 300)) ? line.trim().replace(/ \([\d.]+ ?m?s\)$/, "") : [],
    ),
  );
  return [...(failures.size > 0 ? [...failures].slice(0, count) : lines.slice(-count)), ...ending].map(
    (line) => ellipsize(line, LINE_CHARS),
  );
}

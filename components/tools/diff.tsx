import type { ReactNode } from "react";
import { plural } from "@/lib/view/format";
import { Scrollable } from "../ui/states";
import { CODE, Revealed } from "./revealed";

const TONES: Record<string, string> = {
  "+": "bg-added",
  "-": "bg-removed",
  "@": "text-muted",
  "\\": "text-muted",
};

export function Diff({ diff, isCut }: { diff: string; isCut?: boolean }): ReactNode {
  if (!diff) return <p className="text-muted text-sm">The text doesn't change.</p>;
  const lines = diff.split("\n");
  // A file that is CRLF throughout isn't marked on every line; a change of line endings is.
  const isCrlf = lines.every(
    (line, index) => line.endsWith("\r") || /^[@\\]/.test(line) || lines[index + 1]?.startsWith("\\"),
  );
  const runs: { start: number; sign: string; lines: string[] }[] = [];
  for (const [start, line] of lines.entries()) {
    if (runs.at(-1)?.sign !== line.charAt(0)) runs.push({ start, sign: line.charAt(0), lines: [] });
    runs.at(-1)?.lines.push(isCrlf ? line.replace(/\r$/, "") : line);
  }
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <>
      <Scrollable label="Diff" className="max-h-[50dvh] rounded-lg border bg-page py-1.5">
        {runs.map((run) => (
          <pre key={run.start} className={`px-3 ${CODE} ${TONES[run.sign] ?? ""}`}>
            <Revealed text={run.lines.join("\n")} />
          </pre>
        ))}
      </Scrollable>
      {isCut ? (
        <p className="text-sm text-warn">This diff is cut: the change is larger than what shows here.</p>
      ) : (
        <p className="text-muted text-xs">
          {plural(count("+"), "line")} added, {count("-")} removed
        </p>
      )}
    </>
  );
}

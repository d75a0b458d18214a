import { type ReactNode, Suspense } from "react";
import { plural } from "@/lib/view/format";
import { revealed } from "@/lib/view/text";
import { lazyWithRetry } from "../ui/on-demand";
import { Scrollable } from "../ui/states";
import { CODE, Revealed } from "./revealed";

const Highlighted = lazyWithRetry(() => import("../markdown/highlighted"));
const MAX_HIGHLIGHTED_CHARS = 60_000;

const TONES: Record<string, string> = {
  "+": "bg-added",
  "-": "bg-removed",
  "@": "text-muted",
  "\\": "text-muted",
};

interface DiffProps {
  diff: string;
  isCut?: boolean;
  /** The path's extension names the language. */
  path?: string;
}

/** The diff on an approval card, which is whole from its first paint, since a person may answer soon after. */
export function Diff({ diff, isCut, path = "" }: DiffProps): ReactNode {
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
  const language = diff.length <= MAX_HIGHLIGHTED_CHARS ? /\.(\w+)$/.exec(path)?.[1] : undefined;
  return (
    <>
      <Scrollable label="Diff" className="max-h-[50dvh] rounded-lg border bg-page py-1.5">
        {runs.map(({ start, sign, lines: run }) => (
          <pre key={start} className={`px-3 ${CODE} ${TONES[sign] ?? ""}`}>
            <Lines text={run.join("\n")} language={/[@\\]/.test(sign) ? undefined : language} />
          </pre>
        ))}
      </Scrollable>
      {isCut && (
        <p className="text-sm text-warn">This diff is cut: the change is larger than what shows here.</p>
      )}
      {!isCut && (
        <p className="text-muted text-xs">
          {plural(count("+"), "line")} added, {count("-")} removed
        </p>
      )}
    </>
  );
}

/** Showing hidden characters matters more than colour. */
function Lines({ text, language }: { text: string; language: string | undefined }): ReactNode {
  if (!language || revealed(text).some(({ hidden }) => hidden)) return <Revealed text={text} />;
  return (
    <Suspense fallback={text}>
      <Highlighted code={text} language={language} />
    </Suspense>
  );
}

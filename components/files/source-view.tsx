import { type ReactNode, Suspense, useEffect, useRef } from "react";
import { lazyWithRetry } from "../ui/on-demand";
import { Scrollable } from "../ui/states";

const Highlighted = lazyWithRetry(() => import("../markdown/highlighted"));
const MAX_HIGHLIGHTED_CHARS = 120_000;

/** A file's text with its line numbers. Lines don't wrap, so a line's place is its number times their height. */
export function SourceView({ text, path, line }: { text: string; path: string; line?: number }): ReactNode {
  const code = text.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const count = code.split("\n").length;
  const language = /(\w+)$/.exec(path)?.[1]?.toLowerCase();
  const marker = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the marker moves with the line
  useEffect(() => void marker.current?.scrollIntoView({ block: "center" }), [line]);
  if (!text) return <p className="p-3 text-muted text-sm">The file is empty.</p>;
  return (
    <>
      {line !== undefined && line > count && (
        <p className="pb-2 text-sm text-warn">Line {line} is past the end of what shows here.</p>
      )}
      <Scrollable label="Source" className="min-h-0 rounded-lg border bg-panel py-2">
        <div className="relative flex w-max min-w-full font-mono text-[12.5px] leading-5">
          {line !== undefined && line <= count && (
            <div
              ref={marker}
              data-line={line}
              className="absolute inset-x-0 h-5 bg-warn/20"
              style={{ top: `${(line - 1) * 1.25}rem` }}
            />
          )}
          <pre aria-hidden className="relative select-none px-3 text-right text-muted">
            {Array.from({ length: count }, (_, index) => index + 1).join("\n")}
          </pre>
          <pre className="relative pr-3">
            {language && code.length <= MAX_HIGHLIGHTED_CHARS ? (
              <Suspense fallback={code}>
                <Highlighted code={`${code}\n`} language={language} />
              </Suspense>
            ) : (
              code
            )}
          </pre>
        </div>
      </Scrollable>
    </>
  );
}

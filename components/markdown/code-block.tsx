import { lazy, type ReactNode, Suspense } from "react";
import { CopyButton } from "../ui/copy-button";
import { Scrollable } from "../ui/states";

const Highlighted = lazy(() => import("./highlighted"));
const MAX_HIGHLIGHTED_CHARS = 30_000;

export function CodeBlock({ code, language }: { code: string; language: string }): ReactNode {
  const isPlain = !language || language === "text" || code.length > MAX_HIGHLIGHTED_CHARS;
  return (
    <div dir="ltr" className="rounded-xl border bg-panel">
      <div className="flex items-center justify-between pt-1 pr-1 pl-3.5 text-muted text-xs">
        <span className="truncate">{language || "text"}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      <Scrollable label="Code" className="px-3.5 pb-3">
        <pre className="text-[13px] leading-relaxed">
          <code>
            {isPlain ? (
              code
            ) : (
              <Suspense fallback={code}>
                <Highlighted code={code} language={language} />
              </Suspense>
            )}
          </code>
        </pre>
      </Scrollable>
    </div>
  );
}

import { type ReactNode, Suspense } from "react";
import { CopyButton } from "../ui/copy-button";
import { lazyWithRetry } from "../ui/on-demand";
import { Scrollable } from "../ui/states";

const Highlighted = lazyWithRetry(() => import("./highlighted"));
const MAX_HIGHLIGHTED_CHARS = 30_000;

interface CodeBlockProps {
  code: string;
  /** What follows the fence: the language, and perhaps a file's name. */
  info: string;
  action?: ReactNode;
  /** Shown in place of the code. */
  children?: ReactNode;
}

export function CodeBlock({ code, info, action, children }: CodeBlockProps): ReactNode {
  const language = /^[\w+#-]*/.exec(info)?.[0];
  const isPlain = !language || /^(text|mermaid)$/.test(language) || code.length > MAX_HIGHLIGHTED_CHARS;
  return (
    <div dir="ltr" className="rounded-xl border bg-panel">
      <div className="flex items-center pt-1 pr-1 pl-3.5 text-muted text-xs">
        <span className="mr-auto min-w-0">{info || "text"}</span>
        {action}
        <CopyButton text={code} label="Copy code" />
      </div>
      {children || (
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
      )}
    </div>
  );
}

import type { ReactNode } from "react";
import { revealed } from "@/lib/view/text";

/** Text in which control, bidirectional and other invisible characters show as their codes. */
export function Revealed({ text }: { text: string }): ReactNode {
  return revealed(text).map((run) =>
    run.hidden ? (
      <mark key={run.offset} className="rounded-sm bg-warn px-0.5 text-page">
        {run.text}
      </mark>
    ) : (
      run.text
    ),
  );
}

export const CODE = "whitespace-pre-wrap font-mono text-[12.5px] leading-relaxed wrap-anywhere";

/** Shown in the order in which the characters are stored, whatever their script. */
export const STORED_ORDER = "[direction:ltr] [unicode-bidi:bidi-override]";

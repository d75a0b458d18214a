import type { MouseEvent, ReactNode } from "react";

/** Every reply has a note 1, so the other end is looked for within the same text, not by an id. */
function goTo({ currentTarget }: MouseEvent, end: "footnote" | "footnote-reference", mark: string): void {
  const other = currentTarget
    .closest(".prose")
    ?.querySelector<HTMLElement>(`[data-${end}="${CSS.escape(mark)}"]`);
  other?.scrollIntoView({ block: "center" });
  other?.focus();
}

export function FootnoteReference({ mark }: { mark: string }): ReactNode {
  return (
    <sup>
      <button
        type="button"
        aria-label={`Footnote ${mark}`}
        data-footnote-reference={mark}
        onClick={(event) => goTo(event, "footnote", mark)}
        className="rounded px-0.5 py-1.5 text-accent focus:bg-hit"
      >
        {mark}
      </button>
    </sup>
  );
}

export function Footnote({
  mark,
  dir,
  children,
}: {
  mark: string;
  dir: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div
      dir={dir}
      data-note
      className="flex items-baseline gap-1.5 border-t pt-2 text-muted text-sm [[data-note]+&]:mt-1 [[data-note]+&]:border-0 [[data-note]+&]:pt-0"
    >
      <button
        type="button"
        aria-label={`Back to reference ${mark}`}
        data-footnote={mark}
        onClick={(event) => goTo(event, "footnote-reference", mark)}
        className="min-w-6 shrink-0 rounded text-accent tabular-nums focus:bg-hit"
      >
        {mark}.
      </button>
      <div className="min-w-0 space-y-1">{children}</div>
    </div>
  );
}

import { Undo2, UnfoldVertical } from "lucide-react";
import { Fragment, type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import type { FileDiff, Hunk } from "@/lib/protocol/changes";
import { type DiffLine, gapsOf, numberOf, parseDiff, rowsOf } from "@/lib/view/diff";
import { plural } from "@/lib/view/format";
import { type Commenting, DiffTable } from "./diff-table";

const ROWS_IN_TABLE = 30;
const EAGER_ROWS = 240;
const LEAD_LINES = 15;
const MORE_LINES = 20;

const BAR_BUTTON =
  "flex h-7 items-center gap-1.5 px-2.5 -outline-offset-2 enabled:hover:text-ink disabled:opacity-50 touch:h-11";

interface DiffViewProps {
  path: string;
  diff: FileDiff;
  isSideBySide?: boolean;
  /** `all` are the lines that can be shown, and `shown` those that are. `above` goes over the diff. */
  commentsFor?(lines: { all: DiffLine[]; shown: DiffLine[] }): Commenting & { above: ReactNode };
  hunkUndo?: { isOff: boolean; run(hunk: Hunk): void };
}

/** One file's diff, with line numbers, its changed words marked, and more context on a click. */
export function DiffView({
  path,
  diff,
  isSideBySide = false,
  commentsFor,
  hunkUndo,
}: DiffViewProps): ReactNode {
  const { heading, hunks, gaps, all } = useMemo(() => {
    const parsed = parseDiff(diff.diff);
    const between = gapsOf(parsed.hunks, parsed.hunks.length > 0 ? (diff.before ?? "") : "");
    return {
      ...parsed,
      gaps: between,
      all: between.flatMap((gap, at) => [...gap, ...(parsed.hunks[at]?.lines ?? [])]),
    };
  }, [diff.diff, diff.before]);
  /** For each gap, how many lines show at either end. */
  const [opened, setOpened] = useState<number[]>([]);

  const { sections, shown } = useMemo(() => {
    const ends = gaps.map((gap, at) => {
      const count = opened[at] ?? 0;
      const top = at === 0 ? [] : gap.slice(0, count);
      const bottom = at === hunks.length ? [] : gap.slice(Math.max(top.length, gap.length - count));
      return { top, bottom, hidden: gap.length - top.length - bottom.length };
    });
    const places = new Map(all.map((line, at) => [line, at]));
    let rowsBefore = 0;
    const laidOut = ends.map(({ bottom, hidden }, at) => {
      const lines = [...bottom, ...(hunks[at]?.lines ?? []), ...(ends[at + 1]?.top ?? [])];
      const rows = rowsOf(lines, isSideBySide);
      const tables = Array.from({ length: Math.ceil(rows.length / ROWS_IN_TABLE) }, (_, index) => {
        const own = rows.slice(index * ROWS_IN_TABLE, (index + 1) * ROWS_IN_TABLE);
        const first = own[0]?.[0];
        const start = (first && places.get(first)) ?? 0;
        rowsBefore += own.length;
        const lead = all.slice(Math.max(0, start - LEAD_LINES), start);
        return { start, rows: own, lead, isEager: rowsBefore <= EAGER_ROWS };
      });
      return { at, hidden, range: hunks[at]?.range, lines, tables };
    });
    return { sections: laidOut, shown: laidOut.flatMap(({ lines }) => lines) };
  }, [hunks, gaps, all, opened, isSideBySide]);

  const commenting = commentsFor?.({ all, shown });
  const digits = String(Math.max(99, ...all.slice(-ROWS_IN_TABLE).map(numberOf))).length;
  const showMore = (at: number): void =>
    setOpened(Object.assign([...opened], { [at]: (opened[at] ?? 0) + MORE_LINES }));
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the lines' own buttons
    <div onKeyDown={moveBetweenLines} style={{ ["--digits" as string]: digits }} className="bg-page">
      {commenting?.above}
      {(heading || hunks.length === 0) && (
        <p className="whitespace-pre-wrap px-3 py-2 text-muted text-xs wrap-anywhere">
          {heading.replace(/^Binary files .*/m, "A binary file") || "The text doesn't change."}
        </p>
      )}
      {sections.map(({ at, hidden, range, tables }) => (
        <Fragment key={at}>
          <div
            data-hunk={tables.length > 0 || undefined}
            className="flex scroll-mt-12 bg-tint/60 text-muted text-xs"
          >
            {hidden > 0 && (
              <button type="button" onClick={() => showMore(at)} className={`flex-1 ${BAR_BUTTON}`}>
                <UnfoldVertical size={13} /> Show {hidden > MORE_LINES && "more of "}
                {plural(hidden, "unchanged line")}
              </button>
            )}
            {range && hunkUndo && (
              <button
                type="button"
                disabled={hunkUndo.isOff}
                onClick={() => hunkUndo.run(range)}
                className={`ml-auto ${BAR_BUTTON}`}
              >
                <Undo2 size={13} /> Undo hunk
              </button>
            )}
            {hidden === 0 && at > 0 && tables.length > 0 && !hunkUndo && diff.before === undefined && (
              <span className="px-3">⋯</span>
            )}
          </div>
          {tables.map(({ start, ...table }) => (
            <DiffTable
              key={start}
              {...table}
              path={path}
              isSideBySide={isSideBySide}
              commenting={commenting}
            />
          ))}
        </Fragment>
      ))}
      {diff.truncated && (
        <p className="px-3 py-2 text-sm text-warn">
          This diff is cut: the change is larger than what shows here.
        </p>
      )}
    </div>
  );
}

function moveBetweenLines(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const { target, currentTarget } = event;
  if (!step || !(target instanceof HTMLElement) || !target.dataset.line) return;
  event.preventDefault();
  const buttons = [...currentTarget.querySelectorAll<HTMLElement>("button[data-line]")];
  buttons[buttons.indexOf(target) + step]?.focus();
}

import { type ReactNode, useMemo, useState } from "react";
import type { OmniMessage } from "@/lib/protocol/messages";
import { formatDuration } from "@/lib/view/format";
import { argumentsOf } from "@/lib/view/text";
import { axisOf, type Lane, lanesOf, type Span } from "@/lib/view/timeline";
import { subjectOf } from "../tools/labels";
import { oneTabStop } from "./tab-stop";

export interface Selection {
  messages: OmniMessage[];
  selectedId: string | undefined;
  onSelect(id: string): void;
}

const FILLS: Record<Lane["kind"], string> = {
  request: "bg-accent",
  wait: "bg-warn",
  tool: "bg-muted",
  subagent: "bg-accent/40",
};
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const GRID = "grid grid-cols-[7rem_1fr_3.5rem] items-center gap-3 sm:grid-cols-[min(22rem,35%)_1fr_4.5rem]";

export function Lanes({ messages, selectedId, onSelect }: Selection): ReactNode {
  const lanes = useMemo(() => lanesOf(messages), [messages]);
  const { start, length } = axisOf(messages, lanes);
  // A call has a span for its wait and one for its run, so the selected message alone names no span.
  const [focused, setFocused] = useState<Span>();
  const spans = lanes.flatMap((lane) => lane.spans);
  const selected = spans.filter(({ message }) => message.id === selectedId);
  const stop = selected.find((span) => span === focused) ?? selected[0] ?? spans[0];
  const percent = (ms: number): string => `${(ms / length) * 100}%`;
  return (
    <section aria-label="Timeline" className="max-h-[45dvh] overflow-y-auto rounded-xl border p-3 text-xs">
      <div className={`${GRID} pb-1 text-muted`}>
        <span>Time</span>
        <div className="flex justify-between max-sm:*:not-first:not-last:hidden">
          {TICKS.map((tick) => (
            <span key={tick}>{formatDuration(tick * length)}</span>
          ))}
        </div>
        <span className="text-right">Took</span>
      </div>
      {lanes.map((lane) => (
        <div key={lane.key} data-lane={lane.kind} className={`${GRID} border-t`}>
          <span className="truncate" style={{ paddingLeft: `${lane.depth * 0.9}rem` }}>
            <span className={lane.input ? "text-muted max-sm:sr-only" : ""}>{lane.label}</span>{" "}
            {lane.input && <code>{subjectOf(lane.label, argumentsOf(lane.input))}</code>}
          </span>
          <div className="relative h-7 touch:h-11">
            {lane.spans.map((span) => {
              const { message, start: from, end = start + length, status } = span;
              const label = `${lane.label}: ${formatDuration(end - from)}, ${status ?? "open"}`;
              return (
                <button
                  key={message.id}
                  type="button"
                  aria-label={label}
                  title={label}
                  aria-pressed={message.id === selectedId}
                  {...oneTabStop(span === stop)}
                  onFocus={() => setFocused(span)}
                  onClick={() => onSelect(message.id)}
                  style={{ left: percent(from - start), width: percent(end - from) }}
                  className={`absolute inset-y-1.5 min-w-1.5 rounded-sm border-page border-r aria-pressed:ring-2 aria-pressed:ring-ink ${
                    status && status !== "completed" ? "bg-danger" : FILLS[lane.kind]
                  }`}
                />
              );
            })}
          </div>
          <span className="text-right text-muted tabular-nums">
            {formatDuration(
              lane.spans.reduce((sum, { start: from, end = start + length }) => sum + end - from, 0),
            )}
          </span>
        </div>
      ))}
    </section>
  );
}

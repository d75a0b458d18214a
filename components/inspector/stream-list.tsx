import type { ReactNode } from "react";
import { summaryOf } from "@/lib/view/timeline";
import type { Selection } from "./lanes";
import { oneTabStop } from "./tab-stop";

/** Enough of a call's id to pair it with its output by eye. */
export function CallTag({ id }: { id: string }): ReactNode {
  return <span className="shrink-0 rounded border px-1 font-mono text-muted">#{id.slice(-4)}</span>;
}

export function StreamList({ messages, selectedId, onSelect }: Selection): ReactNode {
  const stopId = selectedId ?? messages[0]?.id;
  return (
    <section aria-label="Stream order" className="min-w-0">
      <h2 className="flex h-10 items-center font-semibold text-sm">Stream order: what people saw</h2>
      <ol className="max-h-[65dvh] overflow-y-auto rounded-xl border p-1 text-xs">
        {messages.map((message) => (
          <li key={message.id}>
            <button
              type="button"
              aria-pressed={message.id === selectedId}
              {...oneTabStop(message.id === stopId)}
              onClick={() => onSelect(message.id)}
              style={{ paddingLeft: `${0.5 + (message.origin?.length ?? 0) * 0.9}rem` }}
              className="flex h-7 w-full items-center gap-2 rounded-md pr-2 text-left -outline-offset-2 hover:bg-panel aria-pressed:bg-tint touch:h-11"
            >
              <span className="shrink-0 font-medium font-mono">{message.payload.type}</span>
              {"tool_call_id" in message.payload && message.payload.tool_call_id && (
                <CallTag id={message.payload.tool_call_id} />
              )}
              <span className="truncate text-muted">{summaryOf(message)}</span>
            </button>
          </li>
        ))}
      </ol>
    </section>
  );
}

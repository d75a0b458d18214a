import { ChevronRight, Circle, CircleCheck, CircleDot } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Todo } from "@/lib/protocol/messages";
import { Scrollable } from "../ui/states";
import { useMedia } from "../ui/use-media";

const MARKS = {
  pending: [Circle, "To do", "text-muted"],
  in_progress: [CircleDot, "In progress", "text-accent"],
  done: [CircleCheck, "Done", "text-muted"],
} as const;

export function TodoList({ todos }: { todos: Todo[] }): ReactNode {
  return (
    <ul className="space-y-1 text-sm">
      {todos.map(({ text, status }, index) => {
        const [Icon, label, tone] = MARKS[status];
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: two items may say the same
          <li key={index} className={`flex gap-2 ${status === "done" ? "text-muted line-through" : ""}`}>
            <Icon size={14} role="img" aria-label={label} className={`mt-0.75 shrink-0 ${tone}`} />
            <span dir="auto" className="min-w-0 wrap-anywhere">
              {text}
            </span>
          </li>
        );
      })}
    </ul>
  );
}

/** Pinned above the composer. It is one line where there is little room, and once all is done. */
export function Checklist({ todos }: { todos: Todo[] }): ReactNode {
  const hasRoom = useMedia("(min-width: 40rem) and (min-height: 40rem)");
  const [chosen, setOpen] = useState<boolean>();
  const left = todos.filter(({ status }) => status !== "done");
  const open = chosen ?? (hasRoom && left.length > 0);
  const current = left.find(({ status }) => status === "in_progress") ?? left[0];
  return (
    <section aria-label="Checklist" className="mb-2 rounded-xl border bg-panel">
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="flex h-8 w-full items-center gap-2 rounded-xl px-3 text-left text-sm touch:h-11"
      >
        <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
        <span className="shrink-0 font-medium">
          {todos.length - left.length} of {todos.length} done
        </span>
        {!open && <span className="truncate text-muted">{current?.text}</span>}
      </button>
      {open && (
        <Scrollable label="Items" className="max-h-[20dvh] px-3 pb-2.5">
          <TodoList todos={todos} />
        </Scrollable>
      )}
    </section>
  );
}

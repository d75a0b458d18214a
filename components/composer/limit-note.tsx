import type { ReactNode } from "react";

/** Says what a task may cost, and opens the dialog that changes it. */
export function LimitNote({ maxCost, onClick }: { maxCost: number; onClick(): void }): ReactNode {
  return (
    <button
      type="button"
      title="Limit the cost of a task"
      onClick={onClick}
      className="shrink-0 rounded-lg px-2 text-muted text-xs hover:bg-tint hover:text-ink touch:min-w-11"
    >
      <span className="max-sm:sr-only">Limit </span>${maxCost}
    </button>
  );
}

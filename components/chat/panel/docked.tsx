import { type KeyboardEvent, type PointerEvent, type ReactNode, useRef } from "react";
import { useKeptText } from "../../ui/use-kept-text";

/** Shares of the room that the chat and the panel have together, in percent. */
const [NARROWEST, WIDEST, STEP] = [25, 75, 5];

interface DockedProps {
  /** Each kind of content keeps its own width. */
  kind: "review" | "other";
  fillsWindow: boolean;
  children: ReactNode;
}

/** The panel beside the chat, with an edge that can be dragged. */
export function Docked({ kind, fillsWindow, children }: DockedProps): ReactNode {
  const widths = { review: useKeptText("review-width"), other: useKeptText("panel-width") };
  const [kept, keep] = widths[kind];
  const width = Number(kept) || (kind === "review" ? 62 : 42);
  const panel = useRef<HTMLDivElement>(null);
  const resize = (percent: number): void => keep(Math.min(WIDEST, Math.max(NARROWEST, percent)).toFixed(1));
  function drag({ currentTarget, pointerId, clientX }: PointerEvent): void {
    const room = panel.current?.parentElement?.getBoundingClientRect();
    if (room && currentTarget.hasPointerCapture(pointerId))
      resize((100 * (room.right - clientX)) / room.width);
  }
  function step({ key }: KeyboardEvent): void {
    if (key === "ArrowLeft" || key === "ArrowRight") resize(width + (key === "ArrowLeft" ? STEP : -STEP));
  }
  return (
    <div
      ref={panel}
      role="dialog"
      aria-label="Workspace"
      data-docked={fillsWindow ? "over" : "beside"}
      style={fillsWindow ? {} : { width: `clamp(24rem, ${width}%, 100% - 22rem)` }}
      className={`flex shrink-0 flex-col bg-page ${fillsWindow ? "fixed inset-0 z-20" : "relative border-l"}`}
    >
      {!fillsWindow && (
        <hr
          aria-label="Width of the panel"
          aria-orientation="vertical"
          aria-valuenow={Math.round(width)}
          aria-valuemin={NARROWEST}
          aria-valuemax={WIDEST}
          tabIndex={0}
          onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
          onPointerMove={drag}
          onKeyDown={step}
          className="absolute inset-y-0 -left-1 z-20 h-full w-2 cursor-col-resize touch-none select-none border-0 hover:bg-accent/40"
        />
      )}
      {children}
    </div>
  );
}

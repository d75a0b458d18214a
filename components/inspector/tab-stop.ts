import type { KeyboardEvent } from "react";

const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
  PageDown: 10,
  PageUp: -10,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

/** For each button of a section that is one stop for Tab, however long it is. The arrows choose among them. */
export function oneTabStop(isTheStop: boolean): { tabIndex: number; onKeyDown: typeof chooseByKey } {
  return { tabIndex: isTheStop ? 0 : -1, onKeyDown: chooseByKey };
}

function chooseByKey(event: KeyboardEvent<HTMLButtonElement>): void {
  const step = STEPS[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget.closest("section")?.querySelectorAll("button") ?? [])];
  const next =
    buttons[Math.max(0, Math.min(buttons.length - 1, buttons.indexOf(event.currentTarget) + step))];
  next?.focus();
  next?.click();
}

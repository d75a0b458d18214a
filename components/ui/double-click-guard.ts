import { writesSent } from "@/lib/client/api";

const REPEATABLE = "[aria-expanded], summary, [data-repeatable]";

function controlAt({ target }: MouseEvent): { element?: Element; name?: string } {
  const element = (target instanceof Element && target.closest("button, a, label, input")) || undefined;
  return { element, name: element?.ariaLabel ?? element?.textContent ?? undefined };
}

/**
 * Drops a double click's second half where it is dangerous: if the first one asked the server for a change,
 * or brought something else under the pointer, such as the next row, a dialog's button or a card behind a menu.
 */
export function guardDoubleClicks(signal: AbortSignal): void {
  let first = { ...controlAt(new MouseEvent("click")), writesSent };
  function isDangerous(event: MouseEvent): boolean {
    const { element, name } = controlAt(event);
    if (event.target instanceof Element && event.target.closest(REPEATABLE)) return false;
    return !element || element !== first.element || name !== first.name || writesSent !== first.writesSent;
  }
  function onClick(event: MouseEvent): void {
    if (event.detail < 2 || !isDangerous(event)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  function onPress(event: MouseEvent): void {
    if (event.detail < 2) first = { ...controlAt(event), writesSent };
    // A button may have moved the focus, as Send does to the composer, and the second press would take it away again.
    else if (first.element?.matches("button")) event.preventDefault();
  }
  window.addEventListener("click", onClick, { capture: true, signal });
  window.addEventListener("mousedown", onPress, { capture: true, signal });
}

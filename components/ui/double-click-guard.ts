"use client";

import { useEffect } from "react";

const REPEATABLE = "[aria-expanded], summary, [data-repeatable]";

/**
 * Drops a double click's second half on the whole page. It would act again, or land on whatever the first
 * one brought under the pointer: the next row, a dialog's button, a card behind a menu.
 */
export function DoubleClickGuard(): null {
  useEffect(() => {
    function drop(event: MouseEvent): void {
      if (event.detail < 2 || (event.target instanceof Element && event.target.closest(REPEATABLE))) return;
      event.preventDefault();
      event.stopImmediatePropagation();
    }
    // A button may have moved the focus, as Send does to the composer, and the second press would take it away again.
    let wasOnButton = false;
    function isSecondPress({ detail, target }: MouseEvent): boolean {
      if (detail < 2) wasOnButton = target instanceof Element && target.closest("button") !== null;
      return detail >= 2 && wasOnButton;
    }
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    window.addEventListener("click", drop, options);
    window.addEventListener("mousedown", (event) => isSecondPress(event) && event.preventDefault(), options);
    return () => listening.abort();
  }, []);
  return null;
}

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
    window.addEventListener("click", drop, { capture: true });
    return () => window.removeEventListener("click", drop, { capture: true });
  }, []);
  return null;
}

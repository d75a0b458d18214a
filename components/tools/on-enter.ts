import type { KeyboardEvent } from "react";
import { isEnter } from "../ui/fields";

/** An answer moves the focus to the composer, where the same key would go on to make a new line. */
export function onEnter(answer: () => unknown): (event: KeyboardEvent) => void {
  return (event) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    answer();
  };
}

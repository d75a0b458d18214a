import type { MouseEventHandler } from "react";

/** Ignores a double click's second half, which would act again or land on the control that took this one's place. */
export function onFirstClick(act: () => unknown): MouseEventHandler {
  return ({ detail: clicks }) => {
    if (clicks < 2) act();
  };
}

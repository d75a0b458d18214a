import type { KeyboardEvent } from "react";

export const KEYS_HINT = "j and k move between files, n and p between hunks, and v marks a file as viewed";

/** Review's keys work anywhere in it but in a field. */
export function onReviewKey(event: KeyboardEvent<HTMLElement>): void {
  const { key, target, currentTarget: review } = event;
  const isTyping =
    target instanceof Element && target.closest("textarea, select, input:not([type=checkbox])");
  const isInDialog = !(target instanceof Node && review.contains(target));
  if (isTyping || isInDialog || event.ctrlKey || event.metaKey || event.altKey || !/^[jknpv]$/.test(key))
    return;
  event.preventDefault();
  const all = (selector: string): HTMLElement[] => [...review.querySelectorAll<HTMLElement>(selector)];
  const top = review.querySelector("[data-diffs]")?.getBoundingClientRect().top ?? 0;
  const files = all("[data-file]");
  const focused = files.find((file) => file.contains(document.activeElement));
  const isSeen = (file: HTMLElement): boolean => file.getBoundingClientRect().bottom > top + 1;
  const current =
    focused && isSeen(focused) && focused.getBoundingClientRect().top < innerHeight
      ? focused
      : files.find(isSeen);
  if (key === "v") current?.querySelector<HTMLElement>("[type=checkbox]")?.click();
  else if (key === "j" || key === "k")
    reveal(current && files[files.indexOf(current) + (key === "j" ? 1 : -1)]);
  else {
    // A hunk comes to rest below its file's name.
    const offsetOf = (hunk: HTMLElement): number =>
      hunk.getBoundingClientRect().top - top - Number.parseFloat(getComputedStyle(hunk).scrollMarginTop);
    const hunks = all("[data-hunk]");
    const next =
      key === "n" ? hunks.find((hunk) => offsetOf(hunk) > 1) : hunks.findLast((hunk) => offsetOf(hunk) < -1);
    next?.scrollIntoView({ block: "start" });
  }
}

export function reveal(file: HTMLElement | null | undefined): void {
  file?.scrollIntoView({ block: "start" });
  file?.querySelector("button")?.focus({ preventScroll: true });
}

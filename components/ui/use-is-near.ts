import { startTransition, useEffect, useState } from "react";

/** Whether an element has come within two screens of what its scrolling box shows. With `forgets`, only while it stays there. */
export function useIsNear(element: HTMLElement | null, { forgets = false } = {}): boolean {
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (!element) return undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        const isNow = entries.at(-1)?.isIntersecting ?? false;
        // What isn't in sight yet can be drawn in slices, between the frames of a scroll.
        if (isNow || forgets) startTransition(() => setNear(isNow));
      },
      { root: element.closest(".overflow-y-auto, .overflow-auto"), rootMargin: "200%" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [element, forgets]);
  return isNear;
}

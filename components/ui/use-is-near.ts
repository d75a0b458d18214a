import { useEffect, useState } from "react";

/** Whether an element has ever come within two screens of what its scrolling box shows. */
export function useIsNear(element: HTMLElement | null): boolean {
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (!element || isNear) return undefined;
    const observer = new IntersectionObserver(
      (entries) => entries.some(({ isIntersecting }) => isIntersecting) && setNear(true),
      { root: element.closest(".overflow-y-auto, .overflow-auto"), rootMargin: "200%" },
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [element, isNear]);
  return isNear;
}

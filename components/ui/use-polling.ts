import { useEffect, useEffectEvent } from "react";

/** Calls `look` at this interval, if there is one, while the tab is in view. */
export function usePolling(everyMs: number | false, look: () => unknown): void {
  const tick = useEffectEvent(() => document.hidden || look());
  useEffect(() => {
    const timer = everyMs ? setInterval(tick, everyMs) : undefined;
    return () => clearInterval(timer);
  }, [everyMs]);
}

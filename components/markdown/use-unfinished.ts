import { useEffect, useState } from "react";

type Unfinished = typeof import("@/lib/view/unfinished");

let loaded: Unfinished | undefined;

/** The readers of unfinished text, once they are needed and have loaded. */
export function useUnfinished(isNeeded: boolean): Unfinished | undefined {
  const [readers, setReaders] = useState(loaded);
  useEffect(() => {
    if (!isNeeded) return;
    import("@/lib/view/unfinished").then(
      (module) => {
        loaded = module;
        setReaders(module);
      },
      // The repairs only polish what is shown, and the next stream tries again.
      () => {},
    );
  }, [isNeeded]);
  return readers;
}

"use client";

import { useEffect } from "react";
import { guardDoubleClicks } from "./double-click-guard";
import { rescueFocus } from "./focus";

/** What holds for the clicks and the focus of every page. */
export function PageGuards(): null {
  useEffect(() => {
    const listening = new AbortController();
    guardDoubleClicks(listening.signal);
    rescueFocus(listening.signal);
    return () => listening.abort();
  }, []);
  return null;
}

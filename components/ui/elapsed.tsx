import { type ReactNode, useEffect, useState } from "react";
import { formatDuration } from "@/lib/view/format";

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Elapsed({ since }: { since: string }): ReactNode {
  const seconds = Math.max(0, Math.floor((useNow(1000) - Date.parse(since)) / 1000));
  return <span role="timer">{seconds < 60 ? `${seconds} s` : formatDuration(seconds * 1000)}</span>;
}

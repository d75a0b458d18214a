import { useState } from "react";
import { recall, remember } from "@/lib/client/preferences";
import type { ReviewedChange } from "@/lib/protocol/changes";

const KEPT = 1000;

export interface Viewed {
  has(change: ReviewedChange): boolean;
  set(change: ReviewedChange, isViewed: boolean): void;
}

/** A mark is for one version of a file's diff, so it goes when the file changes again. */
export function useViewed(chatKey: string): Viewed {
  const key = `viewed:${chatKey}`;
  const [marks, setMarks] = useState(() => recall(key).split("\0"));
  const markOf = ({ version, path }: ReviewedChange): string => `${version} ${path}`;
  return {
    has: (change) => marks.includes(markOf(change)),
    set(change, isViewed): void {
      const others = [...new Set([...marks, ...recall(key).split("\0")])].filter(
        (mark) => mark !== markOf(change),
      );
      const next = [...others, ...(isViewed ? [markOf(change)] : [])].slice(-KEPT);
      setMarks(next);
      remember(key, next.join("\0"));
    },
  };
}

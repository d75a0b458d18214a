import { useState } from "react";
import { recall, remember } from "@/lib/client/preferences";

/** Typed text that outlasts its field, the page and a reload. It is `undefined` until something is typed. */
export function useKeptText(key: string): [string | undefined, (text: string | undefined) => void] {
  const [text, setText] = useState<string | undefined>(() => recall(key) || undefined);
  function keep(typed: string | undefined): void {
    setText(typed);
    remember(key, typed ?? "");
  }
  return [text, keep];
}

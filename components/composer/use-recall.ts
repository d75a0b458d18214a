import { type KeyboardEvent, useRef } from "react";
import { attempt } from "@/lib/client/actions";

/** The prompt that many before the last, which is 0. */
export type EarlierPrompt = (back: number) => Promise<string | undefined>;

/**
 * Up and Down walk through earlier prompts, from an empty box and for as long as what they brought
 * isn't edited. So they never replace what was typed. Returns a handler for the box's keys.
 */
export function useRecall(
  earlierPrompt: EarlierPrompt,
  show: (text: string, caret: number) => void,
): (event: KeyboardEvent<HTMLTextAreaElement>) => void {
  const recalled = useRef({ back: -1, text: "" });
  const walking = useRef(Promise.resolve());
  return (event) => {
    const box = event.currentTarget;
    const isUp = event.key === "ArrowUp";
    const mayReplace = (): boolean => box.value === "" || box.value === recalled.current.text;
    const beyondCaret = isUp ? box.value.slice(0, box.selectionStart) : box.value.slice(box.selectionEnd);
    const isPlain =
      !event.shiftKey && !event.altKey && !event.ctrlKey && !event.metaKey && !event.nativeEvent.isComposing;
    if (!(isUp || event.key === "ArrowDown") || !isPlain || !mayReplace() || beyondCaret.includes("\n"))
      return;
    event.preventDefault();
    if (box.value === "") recalled.current = { back: -1, text: "" };
    async function step(): Promise<void> {
      const back = Math.max(-1, recalled.current.back + (isUp ? 1 : -1));
      const shown = box.value;
      const text = back < 0 ? "" : await earlierPrompt(back);
      if (text === undefined || (box.value !== shown && !mayReplace())) return;
      recalled.current = { back, text };
      // In a prompt of several lines, the next Up goes on to the one before.
      show(text, isUp && text.includes("\n") ? 0 : text.length);
    }
    walking.current = attempt(walking.current.then(step));
  };
}

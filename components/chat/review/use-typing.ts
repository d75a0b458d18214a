import { useState } from "react";
import { create } from "zustand";

/** The comment whose box has the focus. */
export const useTyping = create<{ id?: string }>(() => ({}));

/** The value as it was when the typing began. A newer diff would draw the box anew, and take it from under the keys. */
export function useHeldWhileTyping<T>(value: T): T {
  const isTyping = useTyping(({ id }) => id !== undefined);
  const [held, setHeld] = useState({ isTyping, value });
  if (held.isTyping !== isTyping) setHeld({ isTyping, value });
  return isTyping && held.isTyping ? held.value : value;
}

import { useEffect } from "react";
import { create } from "zustand";
import { attempt } from "@/lib/client/actions";
import { useChat } from "./chat-context";

/** The search hit that its chat's page is to scroll to. */
export const useJump = create<{ target?: { sessionId: string; messageId: string } }>(() => ({}));

export function useJumpToHit(reveal: (element: Element) => void): void {
  const chat = useChat();
  const messageId = useJump(({ target }) => (target?.sessionId === chat.id ? target.messageId : undefined));
  useEffect(() => {
    if (!messageId) return;
    const show = (): void => {
      const element = document.querySelector(`[data-message-id~="${CSS.escape(messageId)}"]`);
      useJump.setState({ target: undefined });
      if (!element) return;
      reveal(element);
      element.setAttribute("data-hit", "");
      setTimeout(() => element.removeAttribute("data-hit"), 3000);
    };
    void attempt(chat.seek(messageId).then(() => requestAnimationFrame(show)));
  }, [chat, messageId, reveal]);
}

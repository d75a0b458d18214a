import { useEffect } from "react";
import { attempt } from "@/lib/client/actions";
import { foldForSearch, searchTerms } from "@/lib/common/search-terms";
import { useJump } from "../shell/search-hit";
import { useChat } from "./chat-context";

export function useJumpToHit(reveal: (element: Element) => void): void {
  const chat = useChat();
  const hit = useJump(({ target }) => (target?.sessionId === chat.id ? target : undefined));
  useEffect(() => {
    if (!hit) return;
    const { messageId, query } = hit;
    const show = (): void => {
      const element = document.querySelector(`[data-message-id~="${CSS.escape(messageId)}"]`);
      useJump.setState({ target: undefined });
      if (!element) return;
      const place = placeOf(searchTerms(query)[0] ?? "", element);
      reveal(place);
      place.setAttribute("data-hit", "");
      setTimeout(() => place.removeAttribute("data-hit"), 3000);
    };
    void attempt(chat.seek(messageId).then(() => requestAnimationFrame(show)));
  }, [chat, hit, reveal]);
}

/** The innermost element that holds the term, since a message may be many screens long. */
function placeOf(term: string, element: Element): Element {
  const child = [...element.children].find(({ textContent }) => foldForSearch(textContent).includes(term));
  return child ? placeOf(term, child) : element;
}

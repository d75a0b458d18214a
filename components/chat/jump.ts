import { useEffect } from "react";
import { attempt } from "@/lib/client/actions";
import { pathTo } from "@/lib/view/runs";
import { useJump } from "../shell/search-hit";
import { useChat } from "./chat-context";

/** Loads a search hit's message, opens the cards around it, and shows its words. */
export function useJumpToHit(reveal: (place: Element | Range) => void): void {
  const chat = useChat();
  const hit = useJump(({ target }) => (target?.sessionId === chat.id ? target : undefined));
  useEffect(() => {
    if (!hit) return;
    async function jump(messageId: string, query: string): Promise<void> {
      const [{ markHit }] = await Promise.all([import("./mark-hit"), chat.seek(messageId)]);
      const path = pathTo(chat.store.getState().view.blocks, messageId);
      chat.setOpen(path, true);
      markHit([messageId, ...path.slice(-1)], query, reveal);
    }
    useJump.setState({ target: undefined });
    void attempt(jump(hit.messageId, hit.query));
  }, [chat, hit, reveal]);
}

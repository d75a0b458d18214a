import { createContext, use } from "react";
import { useStore } from "zustand";
import type { Chat, ChatState } from "@/lib/client/chat-store";

export const ChatContext = createContext<Chat | undefined>(undefined);

export function useChat(): Chat {
  const chat = use(ChatContext);
  if (!chat) throw new Error("This component belongs inside a chat page.");
  return chat;
}

export function useChatState<T>(select: (state: ChatState) => T): T {
  return useStore(useChat().store, select);
}

export function useIsIdle(): boolean {
  return useChatState(({ view }) => view.state === "idle");
}

import { useChat, useChatState } from "./chat-context";

/** What a person has typed or marked belongs to the chat, whichever version is open. */
export function useChatKey(): string {
  const { id } = useChat();
  return useChatState(({ session }) => session?.family_id ?? id);
}

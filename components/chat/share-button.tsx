import { Share2 } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import { IconButton } from "../ui/button";
import { useFetched } from "../ui/use-fetched";
import { useChat } from "./chat-context";

/** The button's colour says that others can see the chat. */
export function ShareButton(): ReactNode {
  const chat = useChat();
  const { data, stale } = useFetched(address("/api/sessions/{id}/shares", { id: chat.id }));
  const isShared = !stale && Boolean(data?.shares.length);
  return (
    <IconButton
      icon={Share2}
      label={isShared ? "Shared" : "Share"}
      className={`max-sm:hidden ${isShared ? "text-accent!" : ""}`}
      onClick={() => chat.store.setState({ isSharing: true })}
    />
  );
}

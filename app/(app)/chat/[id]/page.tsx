import type { ReactNode } from "react";
import { ChatPage } from "@/components/chat/chat-page";

export default async function Page({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  return <ChatPage key={id} id={id.toLowerCase()} />;
}

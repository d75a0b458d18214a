"use client";

import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useStore } from "zustand";
import { LinkChat } from "@/lib/client/link-chat";
import type { LinkedChat } from "@/lib/protocol/people";
import { formatDate } from "@/lib/view/format";
import { Notices } from "../shell/notices";
import { Empty, Loading } from "../ui/states";
import { ChatContext } from "./chat-context";
import type { ScrollKeeper } from "./scroll-keeper";
import { Transcript } from "./transcript";

/** A chat for people without an account. */
export function LinkPage({ code, link }: { code: string; link: LinkedChat }): ReactNode {
  const [chat] = useState(() => new LinkChat(code, link.owner));
  const status = useStore(chat.store, (state) => state.status);
  const error = useStore(chat.store, (state) => state.error);
  const keeper = useRef<ScrollKeeper>(null);
  useEffect(() => chat.open(), [chat]);
  useLayoutEffect(() => {
    if (status === "live" && chat.store.getState().before === null) keeper.current?.showStart();
  }, [chat, status]);
  return (
    <ChatContext value={chat}>
      <main className="relative flex h-dvh flex-col">
        <title>{`${link.title} · Weft`}</title>
        <header className="flex shrink-0 items-center gap-3 border-b px-4 py-2">
          <img src="/icon.svg" alt="Weft" width={24} height={24} />
          <div className="min-w-0">
            <h1 dir="auto" className="truncate font-medium text-sm">
              {link.title}
            </h1>
            <p className="text-muted text-xs">
              A read-only copy, shared by <bdi>{link.owner.name}</bdi>
              {status === "live" && ` on ${formatDate(link.shared_at)}`}
              {link.was_busy && ", while the agent was still at work"}
            </p>
          </div>
        </header>
        {status === "live" && <Transcript keeper={keeper} />}
        {status === "gone" && <Empty title="This link was revoked" />}
        {status === "loading" &&
          (error ? (
            <Empty title="The chat can't be loaded yet" text={`${error} Weft keeps trying.`} />
          ) : (
            <Loading what="the chat" />
          ))}
        <Notices />
      </main>
    </ChatContext>
  );
}

"use client";

import dynamic from "next/dynamic";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useStore } from "zustand";
import { attempt, sendPrompt, stopTask } from "@/lib/client/actions";
import { useApp } from "@/lib/client/app-store";
import { Chat } from "@/lib/client/chat-store";
import { Composer } from "../composer/composer";
import { ModelPicker, ModePicker } from "../composer/pickers";
import { NotFound } from "../shell/not-found";
import { PageHeader } from "../shell/page-header";
import { Empty, Loading } from "../ui/states";
import { Announcer } from "./announcer";
import { ChatContext } from "./chat-context";
import { ChatHeader } from "./chat-header";
import { CoverageNote } from "./coverage-note";
import type { ScrollKeeper } from "./scroll-keeper";
import { Transcript } from "./transcript";
import { UsageLine } from "./usage-line";
import { WaitingPrompts } from "./waiting-prompts";

const SidePanel = dynamic(() => import("./side-panel").then((module) => module.SidePanel), {
  loading: () => null,
});

export function ChatPage({ id }: { id: string }): ReactNode {
  const [chat] = useState(() => new Chat(id));
  const status = useStore(chat.store, (state) => state.status);
  const error = useStore(chat.store, (state) => state.error);
  const session = useStore(chat.store, (state) => state.session);
  const isBusy = useStore(chat.store, (state) => state.view.state !== "idle");
  const panel = useStore(chat.store, (state) => state.panel);
  const keeper = useRef<ScrollKeeper>(null);
  useEffect(() => chat.open(), [chat]);
  const openFamily = session?.family_id ?? undefined;
  useEffect(() => {
    useApp.setState({ openFamily });
    return () => useApp.setState({ openFamily: undefined });
  }, [openFamily]);

  if (status === "gone") {
    return (
      <>
        <PageHeader title="Not found" />
        <NotFound title="There is no such chat" />
      </>
    );
  }
  return (
    <ChatContext value={chat}>
      <div className="flex min-h-0 flex-1">
        <div className="flex min-w-0 flex-1 flex-col">
          <ChatHeader />
          {status === "live" && <Transcript keeper={keeper} />}
          {status === "loading" &&
            (error ? (
              <Empty title="The chat can't be loaded yet" text={`${error} Weft keeps trying.`} />
            ) : (
              <Loading what="the chat" />
            ))}
          <div className="mx-auto w-full max-w-3xl px-3">
            {session?.workspace_source === "chosen" && <CoverageNote workspace={session.workspace} />}
            <WaitingPrompts />
            <Composer
              draftKey={id}
              onStop={isBusy ? () => attempt(stopTask(id)) : undefined}
              onSend={(draft, options) => {
                keeper.current?.follow();
                return sendPrompt(id, draft, options);
              }}
            >
              {session && (
                <ModelPicker value={session} onChange={(changes) => attempt(chat.update(changes))} />
              )}
              {session && (
                <ModePicker
                  value={session.approval_mode}
                  onChange={(approval_mode) => attempt(chat.update({ approval_mode }))}
                />
              )}
            </Composer>
            <UsageLine />
          </div>
        </div>
        {panel && <SidePanel panel={panel} />}
      </div>
      <Announcer />
    </ChatContext>
  );
}

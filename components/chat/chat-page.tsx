"use client";

import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useStore } from "zustand";
import { useApp } from "@/lib/client/app-store";
import { Chat, type Panel } from "@/lib/client/chat-store";
import { type WorkspaceLinks, WorkspaceLinksContext } from "../markdown/workspace-links";
import { NotFound } from "../shell/not-found";
import { useOfferedActions } from "../shell/page-actions";
import { PageHeader } from "../shell/page-header";
import { onDemand } from "../ui/on-demand";
import { Empty, Loading } from "../ui/states";
import { Announcer } from "./announcer";
import { UndoDialog } from "./changes/dialogs";
import { ChatComposer } from "./chat-composer";
import { ChatContext } from "./chat-context";
import { ChatHeader } from "./chat-header";
import type { ScrollKeeper } from "./scroll-keeper";
import { Transcript } from "./transcript";
import { useChatActions } from "./use-chat-actions";

const SidePanel = onDemand(() => import("./panel/side-panel").then((module) => module.SidePanel));
const CopyDialog = onDemand(() => import("./copy/copy-dialog").then((module) => module.CopyDialog));
const CommitDialog = onDemand(() => import("./review/commit-dialog").then((module) => module.CommitDialog));
const ShareDialog = onDemand(() => import("../people/share-dialog").then((module) => module.ShareDialog));

export function ChatPage({ id }: { id: string }): ReactNode {
  const [chat] = useState(() => new Chat(id));
  const status = useStore(chat.store, (state) => state.status);
  const error = useStore(chat.store, (state) => state.error);
  const panel = useStore(chat.store, (state) => state.panel);
  const undoing = useStore(chat.store, (state) => state.undoing);
  const copyDialog = useStore(chat.store, (state) => state.copyDialog);
  const committing = useStore(chat.store, (state) => state.committing);
  const isSharing = useStore(chat.store, (state) => state.isSharing);
  const openChatId = useStore(chat.store, (state) => state.session?.family_id ?? undefined);
  const keeper = useRef<ScrollKeeper>(null);
  const actions = useChatActions(chat);
  const links = useWorkspaceLinks(chat);
  useEffect(() => chat.store.setState({ panel: firstPanel() }), [chat]);
  useOfferedActions(actions);
  useEffect(() => chat.open(), [chat]);
  useEffect(() => {
    useApp.setState({ openChatId });
    return () => useApp.setState({ openChatId: undefined });
  }, [openChatId]);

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
      <WorkspaceLinksContext value={links}>
        <div className="flex min-h-0 flex-1">
          <div className="flex min-w-0 flex-1 flex-col">
            <ChatHeader actions={actions} />
            {status === "live" && <Transcript keeper={keeper} />}
            {status === "loading" &&
              (error ? (
                <Empty title="The chat can't be loaded yet" text={`${error} Weft keeps trying.`} />
              ) : (
                <Loading what="the chat" />
              ))}
            <ChatComposer actions={actions} onSending={() => keeper.current?.follow()} />
          </div>
          {panel && <SidePanel panel={panel} />}
        </div>
      </WorkspaceLinksContext>
      {undoing && <UndoDialog taskId={undoing} onClose={() => chat.store.setState({ undoing: undefined })} />}
      {copyDialog && <CopyDialog />}
      {committing && <CommitDialog />}
      {isSharing && <ShareDialog sessionId={id} onClose={() => chat.store.setState({ isSharing: false })} />}
      <Announcer />
    </ChatContext>
  );
}

/** What was open before a reload, or the file whose link was opened in a new tab, as `?file=` and `&line=`. */
function firstPanel(): Panel | undefined {
  const kept: Panel | null | undefined = history.state?.panel;
  const query = new URLSearchParams(location.search);
  const path = query.get("file");
  if (kept !== undefined || path === null) return kept ?? undefined;
  return { tab: "files", file: { path, line: Number(query.get("line")) || undefined } };
}

function useWorkspaceLinks(chat: Chat): WorkspaceLinks | undefined {
  // Without a sandbox, the model knows a copy by its real path.
  const isSandboxed = useApp((app) => app.setup?.sandboxed ?? true);
  const root = useStore(
    chat.store,
    ({ session }) => (!isSandboxed && session?.copy?.path) || session?.workspace,
  );
  const openApp = useStore(chat.store, ({ access }) => (access === "view" ? undefined : chat.openApp));
  return useMemo(
    () =>
      root
        ? { sessionId: chat.id, root, open: (file) => chat.show({ tab: "files", file }), openApp }
        : undefined,
    [chat, root, openApp],
  );
}

import { ChartGantt, Download, FileDiff, FolderOpen, GitBranch, Shrink } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { attempt } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import { ChatMenu } from "../shell/chat-menu";
import { PageHeader } from "../shell/page-header";
import { IconButton, iconButtonStyle } from "../ui/button";
import { MenuItem, MenuSeparator } from "../ui/menu";
import { useChat, useChatState } from "./chat-context";

export function ChatHeader(): ReactNode {
  const session = useChatState((chat) => chat.session);
  const isIdle = useChatState((chat) => chat.view.state === "idle");
  const chat = useChat();
  if (!session) return <PageHeader title="Chat" />;

  const path = url`/api/sessions/${session.id}`;
  const iconLink = (href: string, label: string, icon: ReactNode): ReactNode => (
    <Link href={href} prefetch={false} aria-label={label} title={label} className={iconButtonStyle()}>
      {icon}
    </Link>
  );
  return (
    <PageHeader title={session.title}>
      {session.forked_from &&
        iconLink(`/chat/${session.forked_from}`, "Open the original chat", <GitBranch size={16} />)}
      <IconButton icon={FileDiff} label="Changes" onClick={() => chat.show({ tab: "changes" })} />
      <IconButton icon={FolderOpen} label="Files" onClick={() => chat.show({ tab: "files" })} />
      {iconLink(`/chat/${session.id}/trace`, "Trace inspector", <ChartGantt size={16} />)}
      <ChatMenu session={session} label="More">
        <MenuItem icon={Shrink} disabled={!isIdle} onSelect={() => attempt(api("POST", `${path}/compact`))}>
          Compact the context
        </MenuItem>
        <MenuItem icon={Download} onSelect={() => location.assign(`${path}/export?format=markdown`)}>
          Export as Markdown
        </MenuItem>
        <MenuItem icon={Download} onSelect={() => location.assign(`${path}/export?format=jsonl`)}>
          Export as JSON Lines
        </MenuItem>
        <MenuSeparator />
      </ChatMenu>
    </PageHeader>
  );
}

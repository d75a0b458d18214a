import { ChartGantt, Download, FolderOpen, GitBranch, Shrink } from "lucide-react";
import dynamic from "next/dynamic";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import { ChatMenu } from "../shell/chat-menu";
import { PageHeader } from "../shell/page-header";
import { IconButton, iconButtonStyle } from "../ui/button";
import { MenuItem, MenuSeparator } from "../ui/menu";
import { useChatState } from "./chat-context";

const FilesPanel = dynamic(() => import("./files-panel").then((module) => module.FilesPanel), {
  loading: () => null,
});

export function ChatHeader(): ReactNode {
  const session = useChatState((chat) => chat.session);
  const isIdle = useChatState((chat) => chat.view.state === "idle");
  const [showFiles, setShowFiles] = useState(false);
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
      <IconButton icon={FolderOpen} label="Files" onClick={() => setShowFiles(true)} />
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
      {showFiles && <FilesPanel session={session} onClose={() => setShowFiles(false)} />}
    </PageHeader>
  );
}

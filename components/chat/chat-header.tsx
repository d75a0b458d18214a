import { Activity, ChartGantt, FileDiff, FolderOpen, GitBranch } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useApp } from "@/lib/client/app-store";
import { hasRunningJob } from "@/lib/view/chat-groups";
import { ChatMenu } from "../shell/chat-menu";
import type { PageAction } from "../shell/page-actions";
import { PageHeader } from "../shell/page-header";
import { IconButton, iconButtonStyle } from "../ui/button";
import { onDemand } from "../ui/on-demand";
import { useChat, useChatState } from "./chat-context";
import { useIsOwner } from "./use-access";

const ProjectLine = onDemand(() => import("./project-line").then((module) => module.ProjectLine));
const ShareButton = onDemand(() => import("./share-button").then((module) => module.ShareButton));

export function ChatHeader({ actions }: { actions: PageAction[] }): ReactNode {
  const session = useChatState((chat) => chat.session);
  const chat = useChat();
  const isOwner = useIsOwner();
  const hasColleagues = useApp((app) => app.me?.has_colleagues);
  if (!session) return <PageHeader title="Chat" />;

  const iconLink = (href: string, label: string, icon: ReactNode): ReactNode => (
    <Link href={href} prefetch={false} aria-label={label} title={label} className={iconButtonStyle()}>
      {icon}
    </Link>
  );
  return (
    <PageHeader
      title={session.title}
      below={session.workspace_source === "chosen" && <ProjectLine session={session} />}
    >
      {isOwner &&
        session.forked_from &&
        iconLink(`/chat/${session.forked_from}`, "Open the original chat", <GitBranch size={16} />)}
      {hasRunningJob(session) && (
        <IconButton
          icon={Activity}
          label="Jobs"
          className="text-accent!"
          onClick={() => chat.show({ tab: "jobs" })}
        />
      )}
      {isOwner && hasColleagues && <ShareButton />}
      <IconButton icon={FileDiff} label="Changes" onClick={() => chat.show({ tab: "changes" })} />
      <IconButton icon={FolderOpen} label="Files" onClick={() => chat.show({ tab: "files" })} />
      <span className={hasRunningJob(session) || session.copy ? "max-sm:hidden" : ""}>
        {iconLink(`/chat/${session.id}/trace`, "Trace inspector", <ChartGantt size={16} />)}
      </span>
      <ChatMenu session={session} label="More" items={actions.filter(({ isInMenu }) => isInMenu)} />
    </PageHeader>
  );
}

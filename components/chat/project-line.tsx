import { Folder, GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import type { SessionInfo } from "@/lib/protocol/resources";
import { projectName } from "@/lib/view/chat-groups";
import { usePolling } from "../ui/use-polling";
import { CopyLine } from "./copy/copy-line";
import { useWorkspace } from "./use-workspace";

/** A terminal, a job or another chat can check a branch out, and none of them tells this chat. */
const LOOK_EVERY_MS = 3000;

function useBranch(id: string): string | undefined {
  const { data, reload } = useWorkspace(address("/api/sessions/{id}/project", { id }));
  usePolling(LOOK_EVERY_MS, reload);
  return data?.project.branch;
}

export function ProjectLine({ session: { id, workspace, copy } }: { session: SessionInfo }): ReactNode {
  const branch = useBranch(id);
  return (
    <p title={workspace} className="flex items-center gap-1 text-muted text-xs">
      <Folder size={12} role="img" aria-label="Project" className="shrink-0" />
      <span className={`truncate ${copy ? "lg:max-w-[40%] lg:shrink-0" : ""}`}>{projectName(workspace)}</span>
      {branch && (
        <span
          className={`ml-1.5 flex max-w-[45%] shrink-0 items-center gap-1 ${copy ? "max-sm:hidden" : ""}`}
        >
          <GitBranch size={12} role="img" aria-label="Branch" className="shrink-0" />
          <span className="truncate">{branch}</span>
        </span>
      )}
      {copy && <CopyLine copy={copy} />}
    </p>
  );
}

import { Folder, GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import type { SessionInfo } from "@/lib/protocol/resources";
import { projectName } from "@/lib/view/chat-groups";
import { CopyLine } from "./copy/copy-line";
import { useWorkspace } from "./use-workspace";

export function ProjectLine({ session: { id, workspace, copy } }: { session: SessionInfo }): ReactNode {
  const branch = useWorkspace(address("/api/sessions/{id}/project", { id })).data?.project.branch;
  return (
    <p title={workspace} className="flex items-center gap-1 text-muted text-xs">
      <Folder size={12} role="img" aria-label="Project" className="shrink-0" />
      <span className="truncate">{projectName(workspace)}</span>
      {branch && (
        <span className={`ml-1.5 flex min-w-8 max-w-[45%] items-center gap-1 ${copy ? "max-sm:hidden" : ""}`}>
          <GitBranch size={12} role="img" aria-label="Branch" className="shrink-0" />
          <span className="truncate">{branch}</span>
        </span>
      )}
      {copy && <CopyLine copy={copy} />}
    </p>
  );
}

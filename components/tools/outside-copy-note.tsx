import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { namesFolder } from "@/lib/view/copies";

interface OutsideCopyNoteProps {
  input: Record<string, unknown>;
  project: string;
  className?: string;
}

/** For an MCP call in a chat with a copy. Its server runs outside the sandbox, where the project's path leads to the project. */
export function OutsideCopyNote({ input, project, className = "" }: OutsideCopyNoteProps): ReactNode {
  if (!namesFolder(input, project)) return null;
  return (
    <p role="note" className={`flex items-center gap-2 text-sm text-warn ${className}`}>
      <TriangleAlert size={14} className="shrink-0" /> This acts on the project itself, not on the chat's
      copy.
    </p>
  );
}

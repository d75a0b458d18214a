import { FileText, X } from "lucide-react";
import type { ReactNode } from "react";
import type { DraftFile } from "@/lib/client/draft-storage";
import { changeDraft } from "@/lib/client/drafts";
import { formatBytes } from "@/lib/view/format";
import { IconButton } from "../ui/button";

export function DraftFiles({
  draftKey,
  files,
  className = "px-3 pt-3",
}: {
  draftKey: string;
  files: DraftFile[];
  className?: string;
}): ReactNode {
  if (files.length === 0) return null;
  const remove = (file: DraftFile): void =>
    changeDraft(draftKey, (now) => ({ ...now, files: now.files.filter((other) => other !== file) }));
  return (
    <ul aria-label="Attachments" className={`flex max-h-32 flex-wrap gap-2 overflow-y-auto ${className}`}>
      {files.map((file) => (
        <li
          key={file.key}
          className="flex max-w-64 items-center gap-2 rounded-lg border bg-panel pl-2 text-sm"
        >
          {/^image\/(png|jpeg|gif|webp)$/.test(file.type) ? (
            <img src={file.data} alt="" className="size-6 rounded object-cover" />
          ) : (
            <FileText size={16} className="shrink-0 text-muted" />
          )}
          <span className="truncate">{file.name}</span>
          <span className="shrink-0 text-muted text-xs">{formatBytes(file.size)}</span>
          <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => remove(file)} />
        </li>
      ))}
    </ul>
  );
}

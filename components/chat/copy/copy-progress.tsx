import type { ReactNode } from "react";
import type { CopyInfo } from "@/lib/protocol/copies";
import { formatBytes } from "@/lib/view/format";

export function CopyProgress({ copy: { bytes, copied_bytes } }: { copy: CopyInfo }): ReactNode {
  const percent = Math.floor((100 * copied_bytes) / Math.max(1, bytes));
  return (
    <div className="mt-2 flex items-center gap-3 text-muted text-sm">
      <span className="shrink-0">Copying the project, {formatBytes(bytes)}</span>
      <span
        role="progressbar"
        aria-label="Copying the project"
        aria-valuenow={percent}
        className="h-1.5 flex-1 rounded-full bg-tint"
      >
        <span className="block h-full rounded-full bg-accent" style={{ width: `${percent}%` }} />
      </span>
    </div>
  );
}

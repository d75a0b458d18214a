import type { ReactNode } from "react";
import type { FileChange } from "@/lib/protocol/changes";
import { PathName } from "../../tools/path-name";
import { LineCounts } from "./line-counts";

const MARKS = {
  added: ["A", "text-accent"],
  modified: ["M", "text-warn"],
  deleted: ["D", "text-danger"],
  renamed: ["R", "text-warn"],
} as const;

/** The parts of one row in a list of changed files. An empty `renamed_from` marks a rename without naming the old path. */
export function ChangedFile({ change }: { change: FileChange & { renamed_from?: string } }): ReactNode {
  const { path, type, lines_added, lines_removed, renamed_from } = change;
  const status = renamed_from === undefined ? change.status : "renamed";
  const [mark, tone] = MARKS[status];
  return (
    <>
      <span
        role="img"
        aria-label={status}
        title={status}
        className={`w-3 shrink-0 font-medium font-mono text-xs ${tone}`}
      >
        {mark}
      </span>
      <span className="flex min-w-0 flex-1 items-baseline gap-1.5">
        {renamed_from && (
          <span className="flex min-w-0 shrink-[3] items-baseline gap-1.5 text-muted max-sm:hidden">
            <PathName path={renamed_from} /> →
          </span>
        )}
        <PathName path={type === "folder" ? `${path}/` : path} />
      </span>
      <span className="shrink-0 text-xs">
        {lines_added + lines_removed > 0 && <LineCounts changes={[change]} />}
      </span>
    </>
  );
}

import type { ReactNode } from "react";
import type { FileChange } from "@/lib/protocol/changes";
import { Revealed } from "../../tools/revealed";

const MARKS = {
  added: ["A", "text-accent"],
  modified: ["M", "text-warn"],
  deleted: ["D", "text-danger"],
} as const;

export function LineCounts({
  changes,
}: {
  changes: Pick<FileChange, "lines_added" | "lines_removed">[];
}): ReactNode {
  const sum = (side: "lines_added" | "lines_removed"): number =>
    changes.reduce((total, change) => total + change[side], 0);
  return (
    <span className="shrink-0 tabular-nums">
      <span className="text-accent">+{sum("lines_added")}</span>{" "}
      <span className="text-danger">−{sum("lines_removed")}</span>
    </span>
  );
}

/** The parts of one row in a list of changed files. */
export function ChangedFile({ change }: { change: FileChange }): ReactNode {
  const { path, status, type, lines_added, lines_removed } = change;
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
      <span className="min-w-0 flex-1 font-mono text-[12.5px] wrap-anywhere">
        <Revealed text={type === "folder" ? `${path}/` : path} />
      </span>
      <span className="shrink-0 text-xs">
        {lines_added + lines_removed > 0 && <LineCounts changes={[change]} />}
      </span>
    </>
  );
}

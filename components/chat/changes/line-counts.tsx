import type { ReactNode } from "react";
import type { FileChange } from "@/lib/protocol/changes";

export function LineCounts({
  changes,
}: {
  changes: Pick<FileChange, "lines_added" | "lines_removed">[];
}): ReactNode {
  const sum = (side: "lines_added" | "lines_removed"): number =>
    changes.reduce((total, change) => total + change[side], 0);
  return (
    <span className="shrink-0 whitespace-nowrap tabular-nums">
      <span className="text-accent">+{sum("lines_added")}</span>{" "}
      <span className="text-danger">−{sum("lines_removed")}</span>
    </span>
  );
}

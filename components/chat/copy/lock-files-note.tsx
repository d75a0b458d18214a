import type { ReactNode } from "react";
import { someOf } from "@/lib/view/format";
import { Revealed } from "../../tools/revealed";

/** Dependencies never pass between a copy and its project. */
export function LockFilesNote({ paths, where }: { paths: string[]; where: string }): ReactNode {
  if (paths.length === 0) return null;
  return (
    <p className="text-warn wrap-anywhere">
      A lock file changed, so install the dependencies in {where} again: <Revealed text={someOf(paths, 3)} />
    </p>
  );
}

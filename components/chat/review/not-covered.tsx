import type { ReactNode } from "react";
import type { Gap } from "@/lib/protocol/changes";
import { Revealed } from "../../tools/revealed";

export function NotCovered({ gaps }: { gaps: Gap[] }): ReactNode {
  return (
    <details
      className="px-1 text-muted text-sm"
      open={gaps.some(({ path, changed }) => changed || path === ".")}
    >
      <summary className="py-1 touch:py-3">Not covered by undo</summary>
      <ul className="space-y-1.5 pt-1">
        {gaps.map(({ path, reason, changed }) => (
          <li key={path} className="wrap-anywhere">
            {path !== "." && (
              <code className="pr-2 text-ink text-xs">
                <Revealed text={path} />
              </code>
            )}
            {reason}{" "}
            {changed && path !== "." && <span className="text-warn">It changed, and can't be put back.</span>}
          </li>
        ))}
        <li>The sandbox's home folder, and all else outside the workspace.</li>
      </ul>
    </details>
  );
}

import { structuredPatch } from "diff";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { PlainDiff } from "../changes/plain-diff";

export function WhatIsOverwritten({ path, now, typed }: Record<"path" | "now" | "typed", string>): ReactNode {
  const text = useDeferredValue(typed);
  const diff = useMemo(() => {
    const [theirs = "", ours = ""] = [now, text].map((side) => side.replace(/\r\n?/g, "\n"));
    const hunks = structuredPatch("", "", theirs, ours, "", "", { context: 2, timeout: 200 })?.hunks;
    const lines = hunks?.flatMap((hunk) => [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines,
    ]);
    return { diff: lines?.join("\n") ?? "Too much differs to show.", truncated: false };
  }, [now, text]);
  return (
    <div className="space-y-1 pt-2">
      <p className="text-muted text-xs">Red is in the file now, and green would take its place.</p>
      <PlainDiff path={path} diff={diff} />
    </div>
  );
}

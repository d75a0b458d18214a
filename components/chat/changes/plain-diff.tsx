import type { ReactNode } from "react";
import type { FileDiff } from "@/lib/protocol/changes";
import { onDemand } from "../../ui/on-demand";
import { Scrollable } from "../../ui/states";

const DiffView = onDemand(() => import("../../files/diff/diff-view").then((module) => module.DiffView));

/** A diff to read, in a card or a dialog. */
export function PlainDiff({ path, diff }: { path: string; diff: FileDiff }): ReactNode {
  return (
    <Scrollable label="Diff" className="max-h-80 rounded-lg border">
      <DiffView path={path} diff={diff} />
    </Scrollable>
  );
}

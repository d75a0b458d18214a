import type { ReactNode } from "react";
import { address, api } from "@/lib/client/api";
import { downloadUrl } from "@/lib/client/binding";
import type { Hunk, ReviewedChange } from "@/lib/protocol/changes";
import { DiffView } from "../../files/diff/diff-view";
import { ErrorText } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { useCommenting } from "./comments";
import type { Scope } from "./use-scope";

const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i;

interface FileBodyProps {
  change: ReviewedChange;
  scope: Scope;
  isSideBySide: boolean;
}

export function FileBody({ change, scope, isSideBySide }: FileBodyProps): ReactNode {
  const { id } = useChat();
  const { path, renamed_from: from, status, version, lines_added, lines_removed } = change;
  const { data, error } = useFetched(
    address("/api/sessions/{id}/changes/diff", { id, query: { path, from, ...scope, whole: "true" } }),
    version,
  );
  const commentsFor = useCommenting(path);
  const isIdle = useIsIdle();
  const mayUndoHunk = useIsOwner() && !change.undone && !scope.tool_call_id;
  const undo = useAction();
  const undoHunk = (hunk: Hunk): Promise<void> =>
    undo.run(() =>
      api("POST", "/api/sessions/{id}/undo/hunk", {
        id,
        body: { path, from, task_id: scope.task_id, version: data?.version ?? "", hunk },
      }),
    );
  const isPicture = change.type === "file" && PICTURE.test(path);
  const sides = (["before", "after"] as const).filter((side) =>
    side === "before" ? status !== "added" || from : status !== "deleted",
  );
  return (
    <>
      {(error ?? undo.error) && (
        <div className="sticky top-10 z-10 border-b bg-page px-3 py-2">
          <ErrorText>{error ?? undo.error}</ErrorText>
        </div>
      )}
      {isPicture && (
        <div className="grid grid-cols-2 gap-3 p-3">
          {sides.map((side) => (
            <figure key={side} className="space-y-1 text-muted text-xs">
              <figcaption className="capitalize">{side}</figcaption>
              <img
                alt={`${path} ${side}`}
                className="picture max-h-96"
                src={downloadUrl(
                  address("/api/sessions/{id}/changes/image", {
                    id,
                    query: { path, from, ...scope, side, v: version },
                  }),
                )}
              />
            </figure>
          ))}
        </div>
      )}
      {!data && !error && <div style={{ height: 20 * (lines_added + lines_removed + 8) }} />}
      {data && !(isPicture && data.diff.startsWith("Binary")) && (
        <DiffView
          {...{ path, commentsFor }}
          diff={data}
          isSideBySide={isSideBySide && sides.length === 2}
          hunkUndo={mayUndoHunk && data.version ? { isOff: undo.busy || !isIdle, run: undoHunk } : undefined}
        />
      )}
    </>
  );
}

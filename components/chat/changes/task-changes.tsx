import { type ReactNode, useState } from "react";
import { url } from "@/lib/client/api";
import type { Review } from "@/lib/protocol/changes";
import { plural } from "@/lib/view/format";
import { Button } from "../../ui/button";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState } from "../chat-context";
import { LineCounts } from "./counts";
import { RedoButton, UndoDialog } from "./undo-dialog";

/** The line that a task which changed files ends with. */
export function TaskChanges({ taskId }: { taskId: string }): ReactNode {
  const chat = useChat();
  const lastUndo = useChatState(({ view }) => view.lastUndoId);
  const isIdle = useChatState(({ view }) => view.state === "idle");
  const { data } = useFetched<Review>(url`/api/sessions/${chat.id}/changes?task_id=${taskId}`, lastUndo);
  const [isUndoing, setUndoing] = useState(false);
  const frame =
    "mt-3 flex min-h-11 flex-wrap items-center gap-x-2 gap-y-1 rounded-xl border py-1.5 pr-1.5 pl-3.5 text-sm";
  // The room is held while it loads, so that nothing below it moves.
  if (!data) return <div className={`${frame} invisible`} />;

  const { changes, total, not_covered, undo_id } = data;
  const lacking = not_covered.find(({ path }) => path === ".");
  if (total === 0)
    return (
      <p className={`${frame} text-muted`}>
        {lacking?.reason ?? "The files are as they were before this task."}
      </p>
    );
  const undone = changes.filter((change) => change.undone).length;
  return (
    <div className={frame}>
      <p className="mr-auto">
        {plural(total, "file")} changed, <LineCounts changes={changes} />
        {undone > 0 && (
          <span className="text-muted"> · {undone === changes.length ? "undone" : `${undone} undone`}</span>
        )}
        {lacking && <span className="block text-warn text-xs">{lacking.reason}</span>}
      </p>
      <div className="flex gap-2">
        {" "}
        <Button onClick={() => chat.show({ tab: "changes", taskId })}>Review</Button>
        {undone < changes.length && (
          <Button disabled={!isIdle} onClick={() => setUndoing(true)}>
            Undo
          </Button>
        )}
        {undo_id && <RedoButton undoId={undo_id} />}
      </div>
      {isUndoing && <UndoDialog taskId={taskId} onClose={() => setUndoing(false)} />}
    </div>
  );
}

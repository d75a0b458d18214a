import { type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { address } from "@/lib/client/api";
import { plural } from "@/lib/view/format";
import { withRenames } from "@/lib/view/renames";
import { standingUndos } from "@/lib/view/selectors";
import { Button } from "../../ui/button";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useIsLink, useIsOwner } from "../use-access";
import { UndoDialog } from "./dialogs";
import { LineCounts } from "./line-counts";
import { RedoButton } from "./redo-button";
import { TestOutcome } from "./test-outcome";

/** The line that a task ends with, if it changed files. The chat's last task also has it while any work waits for an Apply. */
export function TaskChanges({ taskId, isLast }: { taskId: string; isLast: boolean }): ReactNode {
  const chat = useChat();
  const total = useChatState(({ view }) => view.taskChanges[taskId]);
  const undos = useChatState(useShallow(({ view }) => standingUndos(view.undos, taskId)));
  const isIdle = useIsIdle();
  const [isUndoing, setUndoing] = useState(false);
  const isOwner = useIsOwner();
  const isLink = useIsLink();
  const unapplied = useChatState(({ session }) => (isLast && session?.copy?.unapplied_files) || 0);
  // Work is counted only after its task has ended, which the button shouldn't wait for.
  const isFresh = useChatState(
    ({ session, view }) =>
      isLast && !!session?.copy && !/^(undo|edit|transfer)$/.test(view.blocks.at(-1)?.type ?? ""),
  );
  // Renames, what an undo took back and what has expired aren't in the task's own messages.
  const { data: review } = useFetched(
    total && !isLink
      ? address("/api/sessions/{id}/changes", { id: chat.id, query: { task_id: taskId } })
      : undefined,
    JSON.stringify([undos.length, total]),
  );
  const expiry = isOwner && review?.not_covered.find(({ code }) => code === "expired")?.reason;
  const { files = 0, not_undoable = 0 } = total ?? {};
  if (files + not_undoable + unapplied === 0) return null;

  const isUndone = undos.some(({ partial }) => !partial);
  const lastUndo = undos.at(-1);
  const isListed = review && review.total > 0 && review.total === review.changes.length;
  const left = isListed ? withRenames(review.changes).filter(({ undone }) => isUndone || !undone) : undefined;
  return (
    <div className="mt-3 flex min-h-11 flex-wrap items-center gap-x-2 gap-y-1 rounded-xl border py-1.5 pr-1.5 pl-3.5 text-sm">
      <p className="min-w-0 flex-1 basis-40">
        {total && files > 0 && (
          <>
            {plural(left?.length ?? files, "file")} changed, <LineCounts changes={left ?? [total]} />
          </>
        )}
        {files === 0 && unapplied > 0 && `${plural(unapplied, "file")} to apply`}
        {lastUndo && <span className="text-muted"> · {isUndone ? "undone" : "partly undone"}</span>}
        {not_undoable > 0 && <span className="block text-warn">Some of what it did can't be undone.</span>}
        {expiry && <span className="block text-warn">{expiry}</span>}
        <TestOutcome taskId={taskId} />
      </p>
      <div className="flex gap-2">
        {!isLink && (
          <Button
            onClick={() =>
              chat.show({ tab: "changes", taskId: total && taskId, followsNewest: isLast && !!total })
            }
          >
            Review
          </Button>
        )}
        {isOwner && files > 0 && !isUndone && (
          <Button disabled={!isIdle} onClick={() => setUndoing(true)}>
            Undo
          </Button>
        )}
        {lastUndo && <RedoButton undoId={lastUndo.undo_id} />}
        {isOwner && (unapplied > 0 || (isFresh && files > 0)) && (
          <Button
            variant="primary"
            disabled={!isIdle}
            onClick={() => chat.store.setState({ copyDialog: "apply" })}
          >
            Apply
          </Button>
        )}
      </div>
      {isUndoing && <UndoDialog taskId={taskId} onClose={() => setUndoing(false)} />}
    </div>
  );
}

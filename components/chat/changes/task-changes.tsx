import { type ReactNode, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { isRefused } from "@/lib/protocol/errors";
import { plural } from "@/lib/view/format";
import { standingUndos } from "@/lib/view/selectors";
import { Button } from "../../ui/button";
import { useAction } from "../../ui/use-action";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState } from "../chat-context";
import { useIsLink, useIsOwner } from "../use-access";
import { LineCounts } from "./counts";
import { RedoDialog, UndoDialog } from "./dialogs";

/** The line that a task ends with, if it changed files. The chat's last task also has it while any work waits for an Apply. */
export function TaskChanges({ taskId, isLast }: { taskId: string; isLast: boolean }): ReactNode {
  const chat = useChat();
  const total = useChatState(({ view }) => view.taskChanges[taskId]);
  const undos = useChatState(useShallow(({ view }) => standingUndos(view.undos, taskId)));
  const isIdle = useChatState(({ view }) => view.state === "idle");
  const [isUndoing, setUndoing] = useState(false);
  const isOwner = useIsOwner();
  const isLink = useIsLink();
  const unapplied = useChatState(({ session }) => (isLast && session?.copy?.unapplied_files) || 0);
  // Work is counted only after its task has ended, which the button shouldn't wait for.
  const isFresh = useChatState(
    ({ session, view }) =>
      isLast && !!session?.copy && !/^(undo|transfer)$/.test(view.blocks.at(-1)?.type ?? ""),
  );
  const { files = 0, not_undoable = 0 } = total ?? {};
  if (files + not_undoable + unapplied === 0) return null;

  const isUndone = undos.some(({ partial }) => !partial);
  const lastUndo = undos.at(-1);
  return (
    <div className="mt-3 flex min-h-11 flex-wrap items-center gap-x-2 gap-y-1 rounded-xl border py-1.5 pr-1.5 pl-3.5 text-sm">
      <p className="mr-auto">
        {total && files > 0 && (
          <>
            {plural(files, "file")} changed, <LineCounts changes={[total]} />
          </>
        )}
        {files === 0 && unapplied > 0 && `${plural(unapplied, "file")} to apply`}
        {lastUndo && <span className="text-muted"> · {isUndone ? "undone" : "partly undone"}</span>}
        {not_undoable > 0 && <span className="block text-warn">Some of what it did can't be undone.</span>}
        {isOwner && total && <Expiry taskId={taskId} />}
      </p>
      <div className="flex gap-2">
        {!isLink && (
          <Button onClick={() => chat.show({ tab: "changes", taskId: total && taskId })}>Review</Button>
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

/** Saved files expire long after the task, so its messages can't say so. */
function Expiry({ taskId }: { taskId: string }): ReactNode {
  const { data } = useFetched(
    address("/api/sessions/{id}/changes", { id: useChat().id, query: { task_id: taskId } }),
  );
  const reason = data?.not_covered.find(({ code }) => code === "expired")?.reason;
  return reason && <span className="block text-warn">{reason}</span>;
}

/** Redo asks first only if there is a conflict. */
export function RedoButton({ undoId }: { undoId: string }): ReactNode {
  const { id } = useChat();
  const isIdle = useChatState(({ view }) => view.state === "idle");
  const { run, busy } = useAction();
  const [isAsking, setAsking] = useState(false);
  const isOwner = useIsOwner();
  if (!isOwner) return null;
  const redo = (): Promise<unknown> =>
    api("POST", "/api/sessions/{id}/redo", { id, body: { undo_id: undoId } }).catch((error: unknown) => {
      if (!isRefused(error) || error.code !== "conflict") throw error;
      setAsking(true);
    });
  return (
    <>
      <Button disabled={busy || !isIdle} onClick={() => run(() => attempt(redo()))}>
        Redo
      </Button>
      {isAsking && <RedoDialog undoId={undoId} onClose={() => setAsking(false)} />}
    </>
  );
}

import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import { errorCode } from "@/lib/common/text";
import { notRedone } from "@/lib/view/selectors";
import { Button } from "../../ui/button";
import { confirm } from "../../ui/confirm";
import { useAction } from "../../ui/use-action";
import { useChat, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { RedoDialog } from "./dialogs";

const BUILDS_ON_MORE = {
  title: "Redo the later undos too?",
  text: "These changes build on others that you undid afterwards, so those have to come back first.",
  action: "Redo them all",
};

/** Redo asks first only if there is a conflict, or if it takes more than one undo back. */
export function RedoButton({ undoId }: { undoId: string }): ReactNode {
  const chat = useChat();
  const isIdle = useIsIdle();
  const { run, busy } = useAction();
  const [inConflict, setInConflict] = useState<string>();
  const isOwner = useIsOwner();
  if (!isOwner) return null;

  /** Returns whether a later undo is in the way. */
  const isBlocked = (undo_id: string): Promise<boolean> =>
    api("POST", "/api/sessions/{id}/redo", { id: chat.id, body: { undo_id } }).then(
      () => false,
      (error: unknown) => {
        if (errorCode(error) === "conflict") setInConflict(undo_id);
        else if (errorCode(error) !== "later_undo") throw error;
        return errorCode(error) === "later_undo";
      },
    );
  async function redo(): Promise<void> {
    if (!(await isBlocked(undoId)) || !(await confirm(BUILDS_ON_MORE))) return;
    const standing = notRedone(chat.store.getState().view.undos).map(({ undo_id }) => undo_id);
    for (const later of standing.slice(standing.indexOf(undoId) + 1).reverse())
      if (!(await isBlocked(later)) && !(await isBlocked(undoId))) return;
  }
  return (
    <>
      <Button disabled={busy || !isIdle} onClick={() => run(() => attempt(redo()))}>
        Redo
      </Button>
      {inConflict && <RedoDialog undoId={inConflict} onClose={() => setInConflict(undefined)} />}
    </>
  );
}

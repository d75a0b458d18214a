import { Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isCallUndone } from "@/lib/view/selectors";
import { useChatState, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { UndoDialog } from "./dialogs";

/** On the line of a call, or a person's edit, that changed files. */
export function CallUndo({
  callId,
  label = "Undo this call",
}: {
  callId: string;
  label?: string;
}): ReactNode {
  const isIdle = useIsIdle();
  const isUndone = useChatState(({ view }) => isCallUndone(view.undos, callId));
  const isOwner = useIsOwner();
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {isUndone && <span className="shrink-0 text-muted text-xs">undone</span>}
      {isOwner && !isUndone && (
        <button
          type="button"
          aria-label={label}
          title={`${label}, and keep the later ones`}
          disabled={!isIdle}
          onClick={() => setAsking(true)}
          className="relative -mr-1.5 grid size-7 shrink-0 place-items-center rounded-lg text-muted enabled:hover:text-ink disabled:opacity-40 touch:size-11"
        >
          <Undo2 size={14} />
        </button>
      )}
      {isAsking && <UndoDialog callId={callId} title={`${label}?`} onClose={() => setAsking(false)} />}
    </>
  );
}

import type { ReactNode } from "react";
import { api } from "@/lib/client/api";
import { useChat, useChatState } from "../chat-context";
import { ReversalDialog, type ReversalProps } from "./reversal-dialog";

type UndoDialogProps = { taskId?: string; callId?: string; paths?: string[]; title?: string } & Pick<
  ReversalProps,
  "onSkip" | "onAgreed" | "onDone" | "onClose"
>;

function wordsFor({
  callId,
  paths,
  onSkip,
}: UndoDialogProps): Pick<ReversalProps, "title" | "verb" | "text"> {
  if (onSkip)
    return {
      title: "Put the files back too?",
      verb: "Put files back",
      text: "The version that you are leaving changed these files from here on.",
    };
  const title = paths ? "Undo this file?" : callId ? "Undo this call?" : "Undo these changes?";
  const what = paths ? "changes to this file" : "changes";
  const text = callId
    ? `This takes back only its ${what}, and keeps the later ones.`
    : `This takes back the task's ${what}, and those that the chat made after it.`;
  return { title, verb: "Undo", text };
}

export function UndoDialog(props: UndoDialogProps): ReactNode {
  const { id } = useChat();
  const hasApplied = useChatState(({ copyStatus }) => Boolean(copyStatus?.apply_ids.length));
  const { taskId: task_id, callId: tool_call_id, paths, ...handlers } = props;
  const { text, ...words } = wordsFor(props);
  return (
    <ReversalDialog
      ask={(options) =>
        api("POST", "/api/sessions/{id}/undo", { id, body: { task_id, tool_call_id, paths, ...options } })
      }
      takesPaths
      text={hasApplied ? `${text} It changes only the copy: the project keeps what was applied.` : text}
      overwrites={`${tool_call_id ? "after this call" : "outside this chat"}. Going on overwrites that, and Redo brings it back.`}
      {...words}
      {...handlers}
    />
  );
}

export function RedoDialog({ undoId, onClose }: { undoId: string; onClose(): void }): ReactNode {
  const { id } = useChat();
  return (
    <ReversalDialog
      ask={(options) => api("POST", "/api/sessions/{id}/redo", { id, body: { undo_id: undoId, ...options } })}
      title="Redo these changes?"
      verb="Redo"
      text="This reverses the undo."
      overwrites="outside this undo. Going on overwrites that for good."
      onClose={onClose}
    />
  );
}

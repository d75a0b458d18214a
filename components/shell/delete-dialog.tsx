import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { changeDraft, EMPTY_DRAFT } from "@/lib/client/drafts";
import { errorCode } from "@/lib/common/text";
import type { SessionInfo } from "@/lib/protocol/resources";
import { workIn } from "@/lib/view/copies";
import { FormDialog, STAY_OPEN } from "../ui/dialog";

interface DeleteDialogProps {
  session: SessionInfo;
  onClose(): void;
}

/** Work that is nowhere else goes only once the person has been told of it. */
export function DeleteDialog({
  session: { id, family_id, title, copy },
  onClose,
}: DeleteDialogProps): ReactNode {
  const router = useRouter();
  const work = copy ? workIn(copy) : "";
  const [isWarned, setWarned] = useState(work !== "");
  async function remove(): Promise<unknown> {
    const isOpen = location.pathname.startsWith(`/chat/${id}`) || useApp.getState().openChatId === family_id;
    try {
      await api("DELETE", "/api/sessions/{id}", { id, query: { force: isWarned ? "true" : undefined } });
    } catch (error) {
      if (errorCode(error) !== "unapplied_changes") throw error;
      setWarned(true);
      return STAY_OPEN;
    }
    changeDraft(family_id ?? id, () => EMPTY_DRAFT);
    return isOpen && router.replace("/");
  }
  return (
    <FormDialog
      title="Delete this chat?"
      action={isWarned ? "Delete anyway" : "Delete"}
      danger
      onSubmit={remove}
      onClose={onClose}
    >
      <p className="text-sm wrap-anywhere">
        “{title}” goes for good, with its versions, its attachments and the means to undo it.{" "}
        {copy
          ? "So does its copy. The project stays, with all that was applied."
          : "So does a workspace that Weft made for it, unless a fork uses it. A folder that you chose stays, with all that is in it."}
      </p>
      {isWarned && (
        <p role="alert" className="text-sm text-warn">
          {work ? `Its copy holds ${work}.` : "Its copy may hold work that is nowhere else."} That would be
          lost.
        </p>
      )}
    </FormDialog>
  );
}

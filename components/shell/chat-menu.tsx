import { Ellipsis, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import dynamic from "next/dynamic";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { changeDraft, EMPTY_DRAFT } from "@/lib/client/drafts";
import type { SessionInfo } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { Input } from "../ui/fields";
import { Menu, MenuItem } from "../ui/menu";

const FormDialog = dynamic(() => import("../ui/dialog").then((module) => module.FormDialog), {
  loading: () => null,
});

interface ChatMenuProps {
  session: SessionInfo;
  label: string;
  className?: string;
  /** More items, ahead of the usual ones. */
  children?: ReactNode;
}

export function ChatMenu({ session, label, className, children }: ChatMenuProps): ReactNode {
  const router = useRouter();
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const [title, setTitle] = useState("");
  const path = url`/api/sessions/${session.id}`;
  const close = (): void => setDialog(undefined);

  function startRenaming(): void {
    setTitle(session.title);
    setDialog("rename");
  }

  async function remove(): Promise<void> {
    const isOpen =
      location.pathname.startsWith(`/chat/${session.id}`) ||
      useApp.getState().openFamily === session.family_id;
    await api("DELETE", path);
    changeDraft(session.id, () => EMPTY_DRAFT);
    if (isOpen) router.replace("/");
  }

  return (
    <>
      <Menu align="end" trigger={<IconButton icon={Ellipsis} label={label} className={className} />}>
        {children}
        <MenuItem icon={Pencil} onSelect={startRenaming}>
          Rename
        </MenuItem>
        <MenuItem
          icon={session.pinned ? PinOff : Pin}
          onSelect={() => attempt(api("PATCH", path, { pinned: !session.pinned }))}
        >
          {session.pinned ? "Unpin" : "Pin"}
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
          Delete
        </MenuItem>
      </Menu>
      {dialog === "rename" && (
        <FormDialog
          title="Rename the chat"
          action="Save"
          onSubmit={() => api("PATCH", path, { title })}
          onClose={close}
        >
          <Input
            aria-label="Title"
            required
            maxLength={500}
            value={title}
            onChange={(event) => setTitle(event.target.value)}
          />
        </FormDialog>
      )}
      {dialog === "delete" && (
        <FormDialog title="Delete this chat?" action="Delete" danger onSubmit={remove} onClose={close}>
          <p className="text-sm wrap-anywhere">
            “{session.title}” goes for good, with its versions, its attachments and the means to undo it. So
            does a workspace that Weft made for it, unless a fork uses it. A folder that you chose stays, with
            all that is in it.
          </p>
        </FormDialog>
      )}
    </>
  );
}

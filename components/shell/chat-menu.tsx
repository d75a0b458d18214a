import { Ellipsis, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { changeDraft, EMPTY_DRAFT } from "@/lib/client/drafts";
import type { SessionInfo } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { Input } from "../ui/fields";
import { Menu } from "../ui/menu";
import type { MenuItem } from "../ui/menu-items";
import { onDemand } from "../ui/on-demand";

const FormDialog = onDemand(() => import("../ui/dialog").then((module) => module.FormDialog));

interface ChatMenuProps {
  session: SessionInfo;
  label: string;
  className?: string;
  /** More items, ahead of the usual ones. */
  items?: MenuItem[];
}

export function ChatMenu({ session, label, className, items }: ChatMenuProps): ReactNode {
  const router = useRouter();
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const [title, setTitle] = useState("");
  const close = (): void => setDialog(undefined);

  function startRenaming(): void {
    setTitle(session.title);
    setDialog("rename");
  }

  async function remove(): Promise<void> {
    const isOpen =
      location.pathname.startsWith(`/chat/${session.id}`) ||
      useApp.getState().openChatId === session.family_id;
    await api("DELETE", "/api/sessions/{id}", { id: session.id });
    changeDraft(session.family_id ?? session.id, () => EMPTY_DRAFT);
    if (isOpen) router.replace("/");
  }

  const { pinned } = session;
  const usual: MenuItem[] = [
    { label: "Rename", icon: Pencil, run: startRenaming },
    {
      label: pinned ? "Unpin" : "Pin",
      icon: pinned ? PinOff : Pin,
      run: () => attempt(api("PATCH", "/api/sessions/{id}", { id: session.id, body: { pinned: !pinned } })),
    },
    { label: "Delete", icon: Trash2, danger: true, run: () => setDialog("delete") },
  ];
  return (
    <>
      <Menu
        align="end"
        trigger={<IconButton icon={Ellipsis} label={label} className={className} />}
        sections={[...(items ? [{ items }] : []), ...(session.access === "own" ? [{ items: usual }] : [])]}
      />
      {dialog === "rename" && (
        <FormDialog
          title="Rename the chat"
          action="Save"
          onSubmit={() => api("PATCH", "/api/sessions/{id}", { id: session.id, body: { title } })}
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

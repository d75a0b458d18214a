import { Ellipsis, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import type { SessionInfo } from "@/lib/protocol/resources";
import { IconButton } from "../ui/button";
import { Input } from "../ui/fields";
import { Menu } from "../ui/menu";
import type { MenuItem } from "../ui/menu-items";
import { onDemand } from "../ui/on-demand";

const FormDialog = onDemand(() => import("../ui/dialog").then((module) => module.FormDialog));
const DeleteDialog = onDemand(() => import("./delete-dialog").then((module) => module.DeleteDialog));

interface ChatMenuProps {
  session: SessionInfo;
  label: string;
  className?: string;
  /** More items, ahead of the usual ones. */
  items?: MenuItem[];
}

export function ChatMenu({ session, label, className, items }: ChatMenuProps): ReactNode {
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const [title, setTitle] = useState("");
  const close = (): void => setDialog(undefined);

  function startRenaming(): void {
    setTitle(session.title);
    setDialog("rename");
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
      {dialog === "delete" && <DeleteDialog session={session} onClose={close} />}
    </>
  );
}

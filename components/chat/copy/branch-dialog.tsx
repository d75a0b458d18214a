import { type ReactNode, useState } from "react";
import { api } from "@/lib/client/api";
import { projectName } from "@/lib/view/chat-groups";
import { Button } from "../../ui/button";
import { Dialog, FormDialog, STAY_OPEN } from "../../ui/dialog";
import { Field, type Fields, Input } from "../../ui/fields";
import type { CopyDialogProps } from "./dialog-props";

export function BranchDialog({ session: { id, title, workspace }, onClose }: CopyDialogProps): ReactNode {
  const [made, setMade] = useState<string>();
  async function create({ name = "" }: Fields): Promise<unknown> {
    const { branch } = await api("POST", "/api/sessions/{id}/branch", { id, body: { name: name.trim() } });
    setMade(branch.name);
    return STAY_OPEN;
  }
  if (made)
    return (
      <Dialog title="The branch is made" onClose={onClose}>
        <p className="pb-4 text-sm wrap-anywhere">
          {projectName(workspace)} has the commits as <code>{made}</code>. Its files are as they were.
        </p>
        <div className="flex justify-end">
          <Button onClick={onClose}>Done</Button>
        </div>
      </Dialog>
    );
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["work"];
  return (
    <FormDialog title="Bring the commits back" action="Make the branch" onSubmit={create} onClose={onClose}>
      <Field label="Branch" hint={`A new branch in ${projectName(workspace)}. No file there changes.`}>
        {(control) => (
          <Input {...control} name="name" required defaultValue={words.slice(0, 6).join("-").slice(0, 60)} />
        )}
      </Field>
    </FormDialog>
  );
}

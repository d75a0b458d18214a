import { CornerLeftUp, Folder } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, url } from "@/lib/client/api";
import type { FolderListing } from "@/lib/protocol/resources";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, Input } from "../ui/fields";
import { useFetched } from "../ui/use-fetched";
import { Row } from "./row";

interface WorkspacePickerProps {
  value: string | undefined;
  onChange(workspace: string | undefined): void;
  onClose(): void;
}

export function WorkspacePicker({ value, onChange, onClose }: WorkspacePickerProps): ReactNode {
  const [typed, setTyped] = useState(value ?? "");
  const { data, error } = useFetched<FolderListing>(url`/api/folders?path=${typed.trim() || "~"}`);
  const parent = data?.parent;
  const choose = async (): Promise<void> =>
    onChange(
      typed.trim() ? (await api<FolderListing>("GET", url`/api/folders?path=${typed}`)).path : undefined,
    );
  return (
    <FormDialog
      title="Choose a workspace"
      action={typed.trim() ? "Use this folder" : "Use a new folder"}
      onSubmit={choose}
      onClose={onClose}
    >
      <Field
        label="Folder on the server"
        hint="Tools can read and change what is in it. Leave it empty, and the chat gets a new folder."
      >
        {(control) => (
          <div className="flex items-center gap-2">
            <Input
              {...control}
              placeholder="~/projects/example"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
            {typed && <Button onClick={() => setTyped("")}>Clear</Button>}
          </div>
        )}
      </Field>
      {typed.trim() && data?.repository && (
        <p role="status" className="text-sm text-warn wrap-anywhere">
          This folder is part of the git repository {data.repository}. Commands can read all of that
          repository and commit to it, but change files only in this folder.
        </p>
      )}
      <ul aria-label="Folders" className="h-64 overflow-y-auto rounded-lg border p-1">
        {parent && <Row icon={CornerLeftUp} name="Up one folder" onClick={() => setTyped(parent)} />}
        {data?.folders.map(({ name, path }) => (
          <Row key={path} icon={Folder} name={name} onClick={() => setTyped(path)} />
        ))}
        {error && <li className="p-2 text-muted text-sm wrap-anywhere">{error}</li>}
      </ul>
    </FormDialog>
  );
}

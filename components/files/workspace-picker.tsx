import { CornerLeftUp, Folder, FolderSymlink, History } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { address, api } from "@/lib/client/api";
import { unquoted } from "@/lib/common/text";
import type { Project } from "@/lib/protocol/resources";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, Input } from "../ui/fields";
import { useFetched } from "../ui/use-fetched";
import { Row } from "./row";

interface WorkspacePickerProps {
  value: string | undefined;
  recent: Project[];
  onChange(workspace: string | undefined): void;
  onClose(): void;
}

const within = (folder: string): string => folder.replace(/\/?$/, "/");

export function WorkspacePicker({ value, recent, onChange, onClose }: WorkspacePickerProps): ReactNode {
  const [typed, setTyped] = useState(value ? within(value) : "");
  const input = useRef<HTMLInputElement>(null);
  const path = unquoted(typed.trim()).replace(/^~$/, "~/");
  // What follows the last slash is the start of a name.
  const cut = path.lastIndexOf("/") + 1;
  const [folder, prefix] = [path.slice(0, cut) || "~/", path.slice(cut)];
  const { data, error, stale } = useFetched(address("/api/folders", { query: { path: folder, prefix } }));
  const exact = useFetched(path ? address("/api/folders", { query: { path } }) : undefined);
  const repository = exact.stale ? undefined : exact.data?.repository;
  const parent = prefix ? undefined : data?.parent;

  function enter(chosen: string): void {
    setTyped(within(chosen));
    if (matchMedia("(pointer: fine)").matches) input.current?.focus();
  }

  // As in a shell: the one match, or as much as all matches share.
  const names = data?.folders.map(({ name }) => name) ?? [];
  const completed = folder + (names.length === 1 ? `${names[0]}/` : sharedStart(names));
  const canComplete = completed.length > path.length;
  // A Tab may come before the listing, and holds only for the path that it followed.
  const [tabbedAt, setTabbedAt] = useState<string>();
  useEffect(() => {
    if (stale || tabbedAt === undefined) return;
    if (tabbedAt === path && canComplete) setTyped(completed);
    setTabbedAt(undefined);
  }, [stale, tabbedAt, path, canComplete, completed]);

  /** With nothing to add, Tab moves on. */
  function complete(event: KeyboardEvent): void {
    if (event.key !== "Tab" || event.shiftKey || !prefix || !(stale || canComplete)) return;
    event.preventDefault();
    setTabbedAt(path);
  }

  const choose = async (): Promise<void> =>
    onChange(path ? (await api("GET", "/api/folders", { query: { path } })).path : undefined);
  return (
    <FormDialog
      title="Choose a workspace"
      action={path ? "Use this folder" : "Use a new folder"}
      onSubmit={choose}
      onClose={onClose}
    >
      <Field
        label="Folder on the server"
        hint="Tools can read and change what is in it. Tab completes a name. Leave it empty, and the chat gets a new folder."
      >
        {(control) => (
          <div className="flex items-center gap-2">
            <Input
              {...control}
              ref={input}
              placeholder="~/projects/example"
              autoCapitalize="off"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
              onKeyDown={complete}
            />
            {typed && <Button onClick={() => setTyped("")}>Clear</Button>}
          </div>
        )}
      </Field>
      {repository && (
        <p role="status" className="text-sm text-warn wrap-anywhere">
          This folder is part of the git repository {repository}. Commands can read all of that repository and
          commit to it, but change files only in this folder.
        </p>
      )}
      <ul aria-label="Folders" className="h-64 overflow-y-auto rounded-lg border p-1">
        {!path &&
          recent.map((project) => (
            <Row
              key={project.path}
              icon={History}
              name={project.path}
              detail={project.branch}
              onClick={() => enter(project.path)}
            />
          ))}
        {parent && <Row icon={CornerLeftUp} name="Up one folder" onClick={() => enter(parent)} />}
        {data?.folders.map(({ name, path: own, linked }) => (
          <Row key={own} icon={linked ? FolderSymlink : Folder} name={name} onClick={() => enter(own)} />
        ))}
        {prefix && data?.folders.length === 0 && (
          <li className="p-2 text-muted text-sm">No folder starts like that.</li>
        )}
        {data?.path === "~" && !prefix && data.folders.length === 0 && (
          <li className="p-2 text-muted text-sm">No folder is granted to you. An admin can change that.</li>
        )}
        {error && <li className="p-2 text-muted text-sm wrap-anywhere">{error}</li>}
      </ul>
    </FormDialog>
  );
}

function sharedStart([first = "", ...others]: string[]): string {
  let start = first;
  while (!others.every((name) => name.startsWith(start))) start = start.slice(0, -1);
  return start;
}

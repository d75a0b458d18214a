import type { ReactNode } from "react";
import { address, api } from "@/lib/client/api";
import { HOST_GROUP_LABELS, HOST_GROUPS, hostOfUrl, nameFor } from "@/lib/protocol/hosts";
import { FormDialog } from "../ui/dialog";
import { Field, type Fields, Input, Select } from "../ui/fields";
import { useFetched } from "../ui/use-fetched";

const NOTES = { "@registries": "", "@github": "Anyone's token can upload there. " };

/** People paste an address where its host is meant. */
function hostsIn(typed: string): string[] {
  return typed.split(/[\s,;]+/).flatMap((word) => {
    const url = /^https?:\/\//i.test(word) && URL.parse(word);
    return url ? nameFor(hostOfUrl(url)) : word || [];
  });
}

export function OpenHostsDialog({ onClose }: { onClose(): void }): ReactNode {
  const groups = useFetched(address("/api/host-groups")).data?.groups;
  const projects = useFetched(address("/api/projects")).data?.projects;
  async function open(fields: Fields): Promise<void> {
    const hosts = [...HOST_GROUPS.filter((name) => fields[name]), ...hostsIn(fields.others ?? "")];
    if (hosts.length === 0) throw new Error("Choose a group, or type a host.");
    await api("POST", "/api/rules", { body: { hosts, workspace: fields.workspace || undefined } });
  }
  return (
    <FormDialog title="Open hosts" action="Open" onSubmit={open} onClose={onClose}>
      <p className="text-muted text-sm">
        Commands reach these without asking, and can send them anything that is in the project.
      </p>
      {HOST_GROUPS.map((name) => (
        <label key={name} className="flex items-start gap-2 text-sm">
          <input type="checkbox" name={name} className="mt-1 accent-accent" />
          <span className="min-w-0">
            <span className="block font-medium">{HOST_GROUP_LABELS[name]}</span>
            <span className="text-muted text-xs wrap-anywhere">
              {NOTES[name]}
              {groups?.find((group) => group.name === name)?.hosts.join(", ") ?? "Loading…"}
            </span>
          </span>
        </label>
      ))}
      <Field label="Other hosts" hint="Such as example.com or example.com:8443, separated by commas">
        {(control) => <Input {...control} name="others" />}
      </Field>
      <Field label="Where">
        {(control) => (
          // The first project is chosen once the list is there.
          <Select {...control} key={projects?.length} name="workspace" required={!projects}>
            {projects?.map(({ path }) => (
              <option key={path}>{path}</option>
            ))}
            {projects && <option value="">In all chats</option>}
          </Select>
        )}
      </Field>
    </FormDialog>
  );
}

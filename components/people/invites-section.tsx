import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { LIMITS } from "@/lib/protocol/limits";
import type { InviteInfo, Role } from "@/lib/protocol/people";
import { formatDate } from "@/lib/view/format";
import { Item, List, Section } from "../settings/section";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, type Fields, Input } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { RoleField } from "./person-dialog";
import { Secret, useSecrets, whoCanOpen } from "./secret";

export function InvitesSection(): ReactNode {
  const { data, error, reload } = useFetched(
    address("/api/invites"),
    useApp((app) => app.me),
  );
  const [role, setRole] = useState<Role>();
  const [links, keepLink] = useSecrets();
  async function create({ note = "" }: Fields): Promise<void> {
    const { invite } = await api("POST", "/api/invites", { body: { role, note: note.trim() || undefined } });
    keepLink(invite.id, invite.url);
    reload();
  }
  const invites = data?.invites ?? [];
  return (
    <Section
      title="Invites"
      text={`Each is a link that one person can use, within ${LIMITS.inviteDays} days.`}
      action={
        <Button onClick={() => setRole("member")}>
          <Plus size={15} /> Invite someone
        </Button>
      }
    >
      <List empty={data ? "No open invites." : "Loading…"}>
        {invites.map((invite) => (
          <Invite key={invite.id} invite={invite} link={links[invite.id]} onRevoked={reload} />
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
      {role && (
        <FormDialog
          title="Invite someone"
          action="Create the link"
          onSubmit={create}
          onClose={() => setRole(undefined)}
        >
          <Field label="For whom" hint="Optional. It tells the open invites apart, and only admins see it.">
            {(control) => <Input {...control} name="note" maxLength={200} />}
          </Field>
          <RoleField role={role} onChange={setRole} />
        </FormDialog>
      )}
    </Section>
  );
}

function Invite({
  invite,
  link,
  onRevoked,
}: {
  invite: InviteInfo;
  link?: string;
  onRevoked(): void;
}): ReactNode {
  const { id, role, note, issued_by, expires_at } = invite;
  const whom = role === "admin" ? "an admin" : "a member";
  return (
    <Item
      title={
        note ? (
          <>
            For <bdi>{note}</bdi>, as {whom}
          </>
        ) : (
          `For ${whom}`
        )
      }
      detail={
        <>
          #{id.slice(0, 4)} · from <bdi>{issued_by.name}</bdi> · until {formatDate(expires_at)}
        </>
      }
      below={link && <Secret label="Invite link" value={link} hint={whoCanOpen(link)} />}
    >
      <Button
        onClick={() => attempt(api("DELETE", "/api/invites/{invite_id}", { invite_id: id }).then(onRevoked))}
      >
        Revoke
      </Button>
    </Item>
  );
}

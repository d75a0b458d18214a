import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { LIMITS } from "@/lib/protocol/limits";
import type { InviteInfo, IssuedCode, Role } from "@/lib/protocol/people";
import { formatDate } from "@/lib/view/format";
import { Item, List, Section } from "../settings/section";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { ErrorText } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { RoleField } from "./person-dialog";
import { Secret, whoCanOpen } from "./secret";

export function InvitesSection(): ReactNode {
  const { data, error, reload } = useFetched(
    address("/api/invites"),
    useApp((app) => app.me),
  );
  const [role, setRole] = useState<Role>();
  const [made, setMade] = useState<InviteInfo & IssuedCode>();
  async function create(): Promise<void> {
    setMade((await api("POST", "/api/invites", { body: { role } })).invite);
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
      {made && invites.some(({ id }) => id === made.id) && (
        <Secret label="Invite link" value={made.url} hint={whoCanOpen(made.url)} />
      )}
      <List empty={data ? "No open invites." : "Loading…"}>
        {invites.map((invite) => (
          <Item
            key={invite.id}
            title={invite.role === "admin" ? "For an admin" : "For a member"}
            detail={`Until ${formatDate(invite.expires_at)}`}
          >
            <Button
              onClick={() =>
                attempt(api("DELETE", "/api/invites/{invite_id}", { invite_id: invite.id }).then(reload))
              }
            >
              Revoke
            </Button>
          </Item>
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
          <RoleField role={role} onChange={setRole} />
        </FormDialog>
      )}
    </Section>
  );
}

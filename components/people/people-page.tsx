"use client";

import { Ellipsis, KeyRound, UserCheck, UserX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import { personId } from "@/lib/client/person";
import type { IssuedCode, ManagedUser, UserChanges } from "@/lib/protocol/people";
import { formatDate, formatSpending, plural } from "@/lib/view/format";
import { Item, List, Section, Sections } from "../settings/section";
import { PageHeader } from "../shell/page-header";
import { Button, IconButton } from "../ui/button";
import { confirm } from "../ui/confirm";
import { Dialog } from "../ui/dialog";
import { Menu } from "../ui/menu";
import type { MenuItem } from "../ui/menu-items";
import { Badge, Empty, ErrorText, Loading } from "../ui/states";
import { useFetched } from "../ui/use-fetched";
import { InvitesSection } from "./invites-section";
import { PersonDialog } from "./person-dialog";
import { Secret } from "./secret";

export function PeoplePage(): ReactNode {
  const role = useApp((app) => app.me?.user.role);
  return (
    <>
      <PageHeader title="People" />
      {!role && <Loading what="people" />}
      {role === "member" && <Empty title="Only admins manage people" />}
      {role === "admin" && (
        <Sections>
          <InvitesSection />
          <AccountsSection />
        </Sections>
      )}
    </>
  );
}

function AccountsSection(): ReactNode {
  const { data, error, reload } = useFetched(
    address("/api/users"),
    useApp((app) => app.me),
    { onFocus: true },
  );
  return (
    <Section
      title="Accounts"
      text="With what their tasks have cost this month. Admins can't open other people's chats."
    >
      <List empty="Loading…">
        {(data?.users ?? []).map((user) => (
          <Person key={user.id} user={user} onChanged={reload} />
        ))}
      </List>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}

function Person({ user, onChanged }: { user: ManagedUser; onChanged(): void }): ReactNode {
  const { id, name, role, disabled, is_owner, folders, network } = user;
  const [isEditing, setEditing] = useState(false);
  const [reset, setReset] = useState<IssuedCode>();
  const change = (changes: UserChanges): Promise<void> =>
    api("PATCH", "/api/users/{user_id}", { user_id: id, body: changes }).then(onChanged);

  async function disable(): Promise<void> {
    const text =
      "It is signed out, its tasks and jobs stop, and what it shared is hidden. Nothing is deleted.";
    if (await confirm({ title: `Disable the account of ${name}?`, text, action: "Disable" }))
      await change({ disabled: true });
  }
  async function issueReset(): Promise<void> {
    setReset((await api("POST", "/api/users/{user_id}/reset", { user_id: id })).reset);
  }
  const items: MenuItem[] = disabled
    ? [{ label: "Enable", icon: UserCheck, run: () => attempt(change({ disabled: false })) }]
    : [
        { label: "Make a reset link", icon: KeyRound, run: () => attempt(issueReset()) },
        {
          label: "Disable",
          icon: UserX,
          danger: true,
          disabled: id === personId(),
          run: () => attempt(disable()),
        },
      ];
  const isMember = role === "member";
  return (
    <Item
      title={
        <span className="flex flex-wrap items-center gap-x-2">
          <bdi>{name}</bdi>
          {!isMember && <Badge>admin</Badge>}
          {disabled && <Badge tone="text-danger">disabled</Badge>}
        </span>
      }
      detail={[
        formatSpending(user.usage, user.monthly_budget),
        isMember && folders.length > 0 && plural(folders.length, "folder"),
        isMember && network && "network",
        is_owner && "holds the server's token",
      ]
        .filter(Boolean)
        .join(" · ")}
    >
      <Button aria-label={`Edit ${name}`} onClick={() => setEditing(true)}>
        Edit
      </Button>
      <Menu
        align="end"
        trigger={
          <IconButton icon={Ellipsis} label={`More for ${name}`} className={is_owner ? "invisible" : ""} />
        }
        sections={[{ items }]}
      />
      {isEditing && <PersonDialog user={user} onSave={change} onClose={() => setEditing(false)} />}
      {reset && (
        <Dialog title={`A new password for ${name}`} onClose={() => setReset(undefined)}>
          <Secret
            label="Reset link"
            value={reset.url}
            hint={`Whoever opens it gets into the account. It works once, until ${formatDate(reset.expires_at)}.`}
          />
        </Dialog>
      )}
    </Item>
  );
}

import { Link2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { address, api } from "@/lib/client/api";
import type { NamedUser } from "@/lib/protocol/messages";
import type { NewShare, ShareInfo } from "@/lib/protocol/people";
import { formatDate } from "@/lib/view/format";
import { Item, Section } from "../settings/section";
import { Button, IconButton } from "../ui/button";
import { Dialog } from "../ui/dialog";
import { Select } from "../ui/fields";
import { ErrorText, Loading } from "../ui/states";
import { useAction } from "../ui/use-action";
import { useFetched } from "../ui/use-fetched";
import { Secret, useSecrets, whoCanOpen } from "./secret";

type ShareAccess = ShareInfo["access"];

interface SharesProps {
  shares: ShareInfo[];
  busy: boolean;
  onShare(share: Partial<NewShare>): void;
  onRevoke(share: ShareInfo): void;
}

export function ShareDialog({ sessionId, onClose }: { sessionId: string; onClose(): void }): ReactNode {
  const listed = useFetched(address("/api/sessions/{id}/shares", { id: sessionId }));
  const colleagues = useFetched(address("/api/colleagues")).data?.colleagues;
  const [urls, keepUrl] = useSecrets();
  const { run, busy, error } = useAction();

  async function share(wanted: Partial<NewShare>): Promise<void> {
    const { share } = await api("POST", "/api/sessions/{id}/shares", { id: sessionId, body: wanted });
    if (share.url) keepUrl(share.id, share.url);
    await listed.reload();
  }
  const props: SharesProps | undefined = listed.data && {
    shares: listed.data.shares.filter(({ session_id }) => session_id === sessionId),
    busy,
    onShare: (wanted) => run(() => share(wanted)),
    onRevoke: ({ id }) =>
      run(() =>
        api("DELETE", "/api/sessions/{id}/shares/{share_id}", { id: sessionId, share_id: id }).then(
          listed.reload,
        ),
      ),
  };
  const ofOtherVersions = listed.data?.shares.filter(({ session_id }) => session_id !== sessionId) ?? [];
  return (
    <Dialog title="Share this chat" onClose={onClose}>
      <div className="space-y-6">
        {props && colleagues ? (
          <>
            {ofOtherVersions.length > 0 && <OfOtherVersions {...props} shares={ofOtherVersions} />}
            {(colleagues.length > 0 || props.shares.some(({ user }) => user)) && (
              <WithColleagues {...props} colleagues={colleagues} />
            )}
            <ByLink {...props} urls={urls} />
          </>
        ) : (
          !listed.error && <Loading what="the shares" />
        )}
        <ErrorText>{error ?? listed.error}</ErrorText>
      </div>
    </Dialog>
  );
}

function OfOtherVersions({ shares, onRevoke }: SharesProps): ReactNode {
  return (
    <Section
      title="Other versions"
      text="These still show another version of this chat. They get no new messages of this one."
    >
      <ul className="divide-y rounded-xl border">
        {shares.map((share) => (
          <Item
            key={share.id}
            title={<bdi>{share.user?.name ?? "Read-only link"}</bdi>}
            detail={`Since ${formatDate(share.created_at)}`}
          >
            <Button onClick={() => onRevoke(share)}>Revoke</Button>
          </Item>
        ))}
      </ul>
    </Section>
  );
}

function WithColleagues({
  shares,
  colleagues,
  busy,
  onShare,
  onRevoke,
}: SharesProps & { colleagues: NamedUser[] }): ReactNode {
  const [picked, setPicked] = useState("");
  const [access, setAccess] = useState<ShareAccess>("view");
  const others = colleagues.filter(({ id }) => !shares.some(({ user_id }) => user_id === id));
  const user_id = others.find(({ id }) => id === picked)?.id;
  return (
    <Section
      title="With colleagues"
      text="They see all of it, live, with tool output and the files of its workspace, also those that forks and other chats leave there. Those who can work also send, approve and stop, within their own limits."
    >
      {others.length > 0 && (
        <div className="flex flex-wrap items-center gap-2">
          <Select
            aria-label="Colleague"
            value={user_id ?? ""}
            onChange={({ target }) => setPicked(target.value)}
            className="flex-1 basis-52"
          >
            <option value="">Choose a colleague</option>
            {others.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
          <AccessChoice label="Access" value={access} onChange={setAccess} />
          <Button variant="primary" disabled={!user_id || busy} onClick={() => onShare({ user_id, access })}>
            Share
          </Button>
        </div>
      )}
      <ul className="divide-y rounded-xl border empty:hidden">
        {shares.map((share) => {
          const { user } = share;
          return (
            user && (
              <Item
                key={share.id}
                title={<bdi>{user.name}</bdi>}
                detail={`Since ${formatDate(share.created_at)}`}
              >
                <div className="flex items-center gap-1">
                  <AccessChoice
                    label={`Access of ${user.name}`}
                    value={share.access}
                    onChange={(access) => onShare({ user_id: user.id, access })}
                  />
                  <IconButton
                    icon={X}
                    label={`Stop sharing with ${user.name}`}
                    onClick={() => onRevoke(share)}
                  />
                </div>
              </Item>
            )
          );
        })}
      </ul>
    </Section>
  );
}

function AccessChoice({
  label,
  value,
  onChange,
}: {
  label: string;
  value: ShareAccess;
  onChange(access: ShareAccess): void;
}): ReactNode {
  return (
    <Select
      aria-label={label}
      value={value}
      onChange={({ target }) => onChange(target.value === "work" ? "work" : "view")}
      className="w-auto!"
    >
      <option value="view">Can view</option>
      <option value="work">Can work</option>
    </Select>
  );
}

function ByLink({
  shares,
  urls,
  busy,
  onShare,
  onRevoke,
}: SharesProps & { urls: Record<string, string> }): ReactNode {
  const links = shares.filter(({ user }) => !user);
  return (
    <Section
      title="By link"
      text="Anyone with the link reads the chat as it is now, without an account. They get no later messages, and can't open the workspace."
    >
      <p role="note" className="text-sm text-warn">
        Tool output is included: whatever the agent read or a command printed, secrets too.
      </p>
      <ul className="divide-y rounded-xl border empty:hidden">
        {links.map((link) => {
          const url = urls[link.id];
          return (
            <Item
              key={link.id}
              title="Read-only link"
              detail={`The chat as of ${formatDate(link.created_at)}`}
              below={url && <Secret label="Link" value={url} hint={whoCanOpen(url)} />}
            >
              <Button onClick={() => onRevoke(link)}>Revoke</Button>
            </Item>
          );
        })}
      </ul>
      <Button aria-disabled={busy} onClick={() => onShare({})}>
        <Link2 size={15} /> Create a link
      </Button>
    </Section>
  );
}

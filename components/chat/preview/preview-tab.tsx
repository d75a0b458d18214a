import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { Button } from "../../ui/button";
import { Empty, Loading } from "../../ui/states";
import { useFetched } from "../../ui/use-fetched";
import { usePolling } from "../../ui/use-polling";
import { useChat, useChatState } from "../chat-context";
import { useMayWork } from "../use-access";
import { AppView } from "./app-view";

const LOOK_EVERY_MS = 1500;
const REFUSALS = ["view_only", "folder_not_granted", "not_found"];

export function PreviewTab(): ReactNode {
  const chat = useChat();
  const mayWork = useMayWork();
  const app = useChatState((state) => state.app);
  const { id } = chat;
  const fetched = useFetched(mayWork ? address("/api/sessions/{id}/ports", { id }) : undefined);
  const { reload } = fetched;
  // A look that fails on its way mustn't take the app from the screen.
  const [known, setKnown] = useState(fetched.data);
  if (fetched.data && fetched.data !== known) setKnown(fetched.data);
  const data = fetched.data ?? (REFUSALS.includes(fetched.errorCode ?? "") ? undefined : known);
  const error = data ? undefined : fetched.error;
  usePolling(mayWork && LOOK_EVERY_MS, reload);

  const problem = mayWork
    ? (error ?? data?.why_not)
    : "Only those who may work in this chat can open its apps.";
  if (problem) return <Empty title="No preview" text={problem} />;
  if (!data) return <Loading what="the ports" />;
  const { ports } = data;
  const url = ports.find(({ port }) => port === app?.port)?.url;
  if (app && url) return <AppView key={url} place={app} url={url} ports={ports.map(({ port }) => port)} />;

  const missing = app && `No job of this chat listens on port ${app.port} now.`;
  if (ports.length === 0)
    return (
      <Empty
        title="Nothing to show yet"
        text={missing ?? "When the agent starts a server as a job, you can open it here."}
      />
    );
  const revoke = (): Promise<void> => attempt(api("DELETE", "/api/sessions/{id}/ports", { id }).then(reload));
  return (
    <Empty
      title="Open an app"
      text={
        missing ??
        "It runs the agent's code in your browser, apart from Weft, and reaches only this chat's hosts."
      }
    >
      <div className="flex flex-col items-center gap-2">
        {ports.map(({ port }) => (
          <Button key={port} variant="primary" onClick={() => chat.openApp({ port, path: "/" })}>
            Open localhost:{port}
          </Button>
        ))}
        <Button variant="quiet" title="The addresses that were given out stop working." onClick={revoke}>
          Revoke the addresses
        </Button>
      </div>
    </Empty>
  );
}

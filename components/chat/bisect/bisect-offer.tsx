import { SearchCode } from "lucide-react";
import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { address, api } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import type { Bisection } from "@/lib/protocol/copies";
import { allCallsOf, callState } from "@/lib/view/selectors";
import { argumentsOf } from "@/lib/view/text";
import type { Block, CallPart } from "@/lib/view/types";
import { Button } from "../../ui/button";
import { ErrorText, Spinner } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useFetched } from "../../ui/use-fetched";
import { usePolling } from "../../ui/use-polling";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { Finding } from "./finding";

const LOOK_EVERY_MS = 700;

interface OfferProps {
  call: CallPart;
  input: Record<string, unknown>;
}

/** Below a failed command, if steps of the chat could be to blame. The search has no network, so one that needs it has no offer. */
export function BisectOffer({ call, input }: OfferProps): ReactNode {
  const isSandboxed = useApp((app) => app.setup?.sandboxed);
  const hasSteps = useChatState(
    ({ view, before }) => before !== null || Object.keys(view.taskChanges).length > 0,
  );
  const isOwner = useIsOwner();
  const hasRun =
    call.verdict?.decision === "allow" &&
    !input.network &&
    !call.reached &&
    input.access !== "host" &&
    !input.background;
  return isOwner && isSandboxed && hasSteps && hasRun && <Search call={call} input={input} />;
}

/** A search belongs to a chat and a command, so after a reload it shows where that command last failed before it. */
function isLastFailure(blocks: Block[], own: CallPart, { cmd, started_at }: Bisection): boolean {
  const isSuch = (call: CallPart): boolean =>
    callState(call, false) === "failed" &&
    (call.ending?.at ?? "") <= started_at &&
    argumentsOf(call.content).cmd === cmd;
  return allCallsOf(blocks).findLast(isSuch)?.id === own.id;
}

function Search({ call, input: { cmd, workdir, timeout_ms } }: OfferProps): ReactNode {
  const chat = useChat();
  const { id } = chat;
  const isIdle = useIsIdle();
  const [wasAsked, setAsked] = useState(false);
  const { data, stale, reload } = useFetched(address("/api/sessions/{id}/bisect", { id }), undefined, {
    onFocus: true,
  });
  const { run, busy, error } = useAction();
  const latest = stale ? undefined : data?.bisect;
  const isHere =
    !!latest &&
    latest.cmd === cmd &&
    (wasAsked || isLastFailure(chat.store.getState().view.blocks, call, latest));
  const search = isHere ? latest : undefined;
  const isRunning = search?.state === "running";
  usePolling(isRunning && LOOK_EVERY_MS, reload);

  async function begin(): Promise<void> {
    const body = {
      cmd: String(cmd),
      workdir: typeof workdir === "string" ? workdir : undefined,
      timeout_ms: typeof timeout_ms === "number" ? timeout_ms : undefined,
    };
    await api("POST", "/api/sessions/{id}/bisect", { id, body });
    await reload();
    setAsked(true);
  }

  return (
    <div className="mr-2 mb-1.5 ml-[15px] space-y-2 pl-1.5 text-sm">
      {search && isRunning ? (
        <div className="flex items-center gap-2 pl-2 text-muted">
          <Spinner />
          <span role="status">
            {search.steps > 0
              ? `Searching ${search.steps} steps: run ${search.runs + 1} of about ${2 + Math.ceil(Math.log2(search.steps))}`
              : "Searching"}
          </span>
          <Button
            variant="quiet"
            onClick={() => attempt(api("DELETE", "/api/sessions/{id}/bisect", { id }).then(reload))}
          >
            Stop searching
          </Button>
        </div>
      ) : (
        <Button variant="quiet" className="px-2!" disabled={busy || !isIdle} onClick={() => run(begin)}>
          <SearchCode size={14} /> Which step broke this?
        </Button>
      )}
      <ErrorText>{error}</ErrorText>
      {search?.state === "ended" && <Finding search={search} />}
    </div>
  );
}

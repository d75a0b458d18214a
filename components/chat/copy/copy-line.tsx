import { Copy } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { address } from "@/lib/client/api";
import { useApp } from "@/lib/client/app-store";
import type { CopyInfo, CopyStatus } from "@/lib/protocol/copies";
import { plural } from "@/lib/view/format";
import { useFetched } from "../../ui/use-fetched";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useWorkspaceRevision } from "../use-workspace";

/** A look reads both folders and makes the chat's calls wait, so none is taken while it works. */
function useCopyStatus(): CopyStatus | undefined {
  const chat = useChat();
  const isIdle = useIsIdle();
  const session = useChatState((state) => state.session);
  // Another chat's Apply shows in the list, as work that it no longer holds.
  const neighbours = useApp(({ sessions = [] }) =>
    sessions
      .filter(({ project, family_id }) => project === session?.project && family_id !== session.family_id)
      .map(({ copy, state }) => copy?.unapplied_files ?? state)
      .join(),
  );
  const revision = `${useWorkspaceRevision()} ${neighbours}`;
  const [whenIdle, setWhenIdle] = useState(revision);
  if (isIdle && whenIdle !== revision) setWhenIdle(revision);
  const { data, stale } = useFetched(address("/api/sessions/{id}/copy", { id: chat.id }), whenIdle, {
    onFocus: isIdle,
  });
  const status = stale ? undefined : data;
  useEffect(() => chat.store.setState({ copyStatus: status }), [chat, status]);
  return status;
}

/** In the header: that this is a copy, how far its project has moved on, and where it lies. */
export function CopyLine({ copy }: { copy: CopyInfo }): ReactNode {
  const chat = useChat();
  const behind = useCopyStatus()?.behind_files ?? 0;
  return (
    <button
      type="button"
      title={`This chat's copy: ${copy.path}`}
      onClick={() => chat.store.setState({ copyDialog: "about" })}
      className="ml-1.5 flex min-w-11 shrink-0 items-center gap-1 rounded hover:text-ink touch:-my-3.5 touch:py-3.5 lg:shrink-[100]"
    >
      <Copy size={12} className="shrink-0 max-sm:hidden" />
      <span className="shrink-0">
        Copy
        {behind > 0 && (
          <span className="text-warn">
            {" "}
            · <span className="max-sm:hidden">{plural(behind, "file")} </span>behind
          </span>
        )}
      </span>
      {copy.state === "ready" && <span className="truncate max-lg:hidden"> · {copy.path}</span>}
    </button>
  );
}

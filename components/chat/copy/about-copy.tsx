import type { ReactNode } from "react";
import { api } from "@/lib/client/api";
import type { CopyInfo } from "@/lib/protocol/copies";
import { formatBytes, plural } from "@/lib/view/format";
import { Revealed } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { CopyButton } from "../../ui/copy-button";
import { Dialog } from "../../ui/dialog";
import { ErrorText } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import type { CopyDialogProps } from "./dialog-props";

const STATES: Record<CopyInfo["state"], string> = {
  none: "It is made when the agent next writes or runs a command. Until then the chat sees the project as it is.",
  copying: "It is being made.",
  ready: "Nothing reaches the project until it is applied.",
  dropped: "It was idle, so it was dropped. All its work is saved, and it comes back when it is needed.",
};

/** Where a copy lies, and what could pass between it and its project. */
export function AboutCopy({ session, copy, onClose }: CopyDialogProps & { copy: CopyInfo }): ReactNode {
  const chat = useChat();
  const behind = useChatState(({ copyStatus }) => copyStatus?.behind_files);
  const isIdle = useIsIdle();
  const isOwner = useIsOwner();
  const { run, busy, error } = useAction();
  const update = (): Promise<void> =>
    run(() => api("POST", "/api/sessions/{id}/update", { id: chat.id }).then(onClose));
  const row = (text: string, label: string, isOffered: boolean, onClick: () => void): ReactNode => (
    <li className="flex min-h-12 items-center gap-3 py-1.5 pr-2 pl-3.5">
      <span className="flex-1">{text}</span>
      {isOwner && isOffered && (
        <Button disabled={busy || !isIdle} onClick={onClick}>
          {label}
        </Button>
      )}
    </li>
  );
  const { unapplied_files: files, own_commits: commits } = copy;
  return (
    <Dialog title="This chat's copy" onClose={onClose}>
      <div className="space-y-3 text-sm">
        <p className="wrap-anywhere">
          This chat works in its own copy of <Revealed text={session.workspace} />. {STATES[copy.state]}
        </p>
        <div className="flex items-center gap-2 rounded-xl border bg-panel py-1.5 pr-1.5 pl-3.5">
          <code className="min-w-0 flex-1 text-xs wrap-anywhere">
            <Revealed text={copy.path} />
          </code>
          {copy.bytes > 0 && <span className="shrink-0 text-muted text-xs">{formatBytes(copy.bytes)}</span>}
          <CopyButton text={copy.path} label="Copy the path" />
        </div>
        {copy.state !== "none" && (
          <ul className="divide-y rounded-xl border">
            {row(
              files > 0 ? `Changes to ${plural(files, "file")} aren't applied.` : "All its work is applied.",
              "Apply…",
              files > 0,
              () => chat.store.setState({ copyDialog: "apply" }),
            )}
            {behind !== undefined &&
              row(
                behind > 0
                  ? `The project has moved on in ${plural(behind, "file")}.`
                  : "It has all of the project's changes.",
                "Update",
                behind > 0,
                update,
              )}
            {commits > 0 &&
              row(`It has ${plural(commits, "commit")} that the project lacks.`, "Make a branch…", true, () =>
                chat.store.setState({ copyDialog: "branch" }),
              )}
          </ul>
        )}
        <ErrorText>{error}</ErrorText>
      </div>
    </Dialog>
  );
}

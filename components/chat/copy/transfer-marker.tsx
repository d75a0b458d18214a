import { ArrowDownToLine, Check, CircleAlert, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { address, api } from "@/lib/client/api";
import type { FilesTransferred } from "@/lib/protocol/messages";
import { plural, someOf } from "@/lib/view/format";
import { Revealed } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { useFetched } from "../../ui/use-fetched";
import { ReversalDialog } from "../changes/reversal-dialog";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { LockFilesNote } from "./lock-files-note";

const KINDS = {
  apply: { icon: Check, name: "Apply", done: "Applied % to the project" },
  unapply: { icon: Undo2, name: "Unapply", done: "Took the changes to % back out of the project" },
  update: { icon: ArrowDownToLine, name: "Update", done: "Brought the project's changes to % into the copy" },
};

export function TransferMarker({ transferred }: { transferred: FilesTransferred }): ReactNode {
  const { action, apply_id, changes, changes_total = changes.length, conflicts, error } = transferred;
  const { icon, name, done } = KINDS[action];
  const Icon = error ? CircleAlert : icon;
  const names = someOf(
    changes.map(({ path }) => path),
    3,
    changes_total,
  );
  return (
    <div className="mt-3 flex flex-wrap items-start justify-end gap-2 text-muted text-sm">
      <Icon size={14} className="mt-0.75 shrink-0" />
      <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
        <p>
          <Revealed
            text={
              error
                ? `The ${name} failed. ${error}`
                : `${done.replace("%", plural(changes_total, "file"))}: ${names}`
            }
          />
        </p>
        {conflicts && !error && (
          <p className="text-warn">
            Where they clash, both sides are kept: <Revealed text={someOf(conflicts, 3)} />
          </p>
        )}
        <LockFilesNote
          paths={transferred.lock_files ?? []}
          where={action === "update" ? "the copy" : "the project"}
        />
      </div>
      {action === "apply" && apply_id && <AfterApply apply_id={apply_id} />}
    </div>
  );
}

function AfterApply({ apply_id }: { apply_id: string }): ReactNode {
  const chat = useChat();
  const { id } = chat;
  const isLatest = useChatState(({ copyStatus }) => copyStatus?.apply_ids.at(-1) === apply_id);
  const branch = useFetched(isLatest ? address("/api/sessions/{id}/project", { id }) : undefined).data
    ?.project.branch;
  const stands = useChatState(({ copyStatus }) => copyStatus?.apply_ids.includes(apply_id));
  const isIdle = useIsIdle();
  const isOwner = useIsOwner();
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {isOwner && branch && (
        <Button className="-my-1.5 touch:my-0" onClick={() => chat.store.setState({ committing: "project" })}>
          Commit…
        </Button>
      )}
      {isOwner && stands && (
        <Button
          variant="quiet"
          className="-my-1.5 touch:my-0"
          disabled={!isIdle}
          onClick={() => setAsking(true)}
        >
          Unapply
        </Button>
      )}
      {isAsking && (
        <ReversalDialog
          ask={(options) => api("POST", "/api/sessions/{id}/unapply", { id, body: { apply_id, ...options } })}
          title="Take this Apply back?"
          verb="Unapply"
          text="This takes its changes out of the project. The chat's copy keeps them, so you can apply them again."
          overwrites="in the project since. Going on overwrites that for good."
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

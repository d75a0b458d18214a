import { ChevronLeft, ChevronRight } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { forkSession } from "@/lib/client/actions";
import { api, url } from "@/lib/client/api";
import type { Draft } from "@/lib/client/drafts";
import type { Restored } from "@/lib/protocol/changes";
import { firstTaskFrom } from "@/lib/view/selectors";
import { IconButton } from "../ui/button";
import { UndoDialog } from "./changes/dialogs";
import { useChat, useChatState } from "./chat-context";

interface NewVersion {
  /** Goes back to before a prompt, and sends the draft there. */
  begin(promptId: string, draft: Draft): Promise<void>;
  /** The question whether to put back the files of the version that is left. */
  dialog: ReactNode;
}

/** The log is append-only, so another version is a fork underneath. */
export function useNewVersion(onMade?: () => void): NewVersion {
  const chat = useChat();
  const router = useRouter();
  const [asking, setAsking] = useState<{ taskId: string; open(): Promise<void> }>();

  async function begin(promptId: string, draft: Draft): Promise<void> {
    await chat.stopAndWait();
    async function open(): Promise<void> {
      router.push(`/chat/${await forkSession(chat.id, { before: promptId, as_version: true }, draft)}`);
      onMade?.();
    }
    const taskId = firstTaskFrom(chat.store.getState().view.blocks, promptId);
    // What can no longer be undone is no reason not to go on.
    const later =
      taskId &&
      (await api<Restored>("POST", url`/api/sessions/${chat.id}/undo`, {
        task_id: taskId,
        dry_run: true,
      }).catch(() => undefined));
    if (later && later.total > 0) setAsking({ taskId, open });
    else await open();
  }
  const dialog = asking && (
    <UndoDialog
      taskId={asking.taskId}
      onDone={asking.open}
      onSkip={asking.open}
      onClose={() => setAsking(undefined)}
    />
  );
  return { begin, dialog };
}

export function VersionSwitch({ promptId }: { promptId: string }): ReactNode {
  const { id } = useChat();
  const router = useRouter();
  const ids = useChatState(
    ({ versions }) => versions?.find(({ message_id }) => message_id === promptId)?.session_ids,
  );
  if (!ids) return null;
  const index = ids.indexOf(id);
  const step = (by: number, label: string, icon: typeof ChevronLeft): ReactNode => (
    <IconButton
      icon={icon}
      label={label}
      data-repeatable
      disabled={!ids[index + by]}
      onClick={() => router.push(`/chat/${ids[index + by]}`)}
    />
  );
  return (
    <div className="flex items-center text-muted text-xs tabular-nums">
      {step(-1, "Previous version", ChevronLeft)}
      <span>{`${index + 1}/${ids.length}`}</span>
      {step(1, "Next version", ChevronRight)}
    </div>
  );
}

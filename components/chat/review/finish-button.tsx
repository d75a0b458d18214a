import type { ReactNode } from "react";
import { address } from "@/lib/client/api";
import { Button } from "../../ui/button";
import { useChat, useChatState, useIsIdle } from "../chat-context";
import { useIsOwner } from "../use-access";
import { useWorkspace } from "../use-workspace";

/** What comes after a review: Apply while a copy has work, and then a commit. */
export function FinishButton(): ReactNode {
  const chat = useChat();
  const copy = useChatState(({ session }) => session?.copy);
  const isIdle = useIsIdle();
  const branch = useWorkspace(address("/api/sessions/{id}/project", { id: chat.id })).data?.project.branch;
  if (!useIsOwner()) return null;
  if (copy?.unapplied_files)
    return (
      <Button disabled={!isIdle} onClick={() => chat.store.setState({ copyDialog: "apply" })}>
        Apply…
      </Button>
    );
  return (
    branch && (
      <Button
        disabled={!isIdle}
        onClick={() => chat.store.setState({ committing: copy ? "project" : "workspace" })}
      >
        Commit…
      </Button>
    )
  );
}

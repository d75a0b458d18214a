import { useState } from "react";
import { hasRunningJob } from "@/lib/view/chat-groups";
import { usePolling } from "../../ui/use-polling";
import { useChatState } from "../chat-context";
import { useWorkspaceRevision } from "../use-workspace";

const LOOK_EVERY_MS = 1500;

/** The workspace's revision, which also moves on by itself while a command or a job may be writing. */
export function useLiveRevision(): string {
  const isLive = useChatState(
    ({ view, session }) => view.state !== "idle" || (!!session && hasRunningJob(session)),
  );
  const [looks, setLooks] = useState(0);
  usePolling(isLive && LOOK_EVERY_MS, () => setLooks((count) => count + 1));
  return `${useWorkspaceRevision()} ${isLive} ${looks}`;
}

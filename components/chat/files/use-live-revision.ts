import { useEffect, useState } from "react";
import { hasRunningJob } from "@/lib/view/chat-groups";
import { useChatState } from "../chat-context";
import { useWorkspaceRevision } from "../use-workspace";

const LOOK_EVERY_MS = 1500;

/** The workspace's revision, which also moves on by itself while a command or a job may be writing. */
export function useLiveRevision(): string {
  const isLive = useChatState(
    ({ view, session }) => view.state !== "idle" || (!!session && hasRunningJob(session)),
  );
  const [looks, setLooks] = useState(0);
  useEffect(() => {
    const look = (): unknown => document.hidden || setLooks((count) => count + 1);
    const timer = isLive ? setInterval(look, LOOK_EVERY_MS) : undefined;
    return () => clearInterval(timer);
  }, [isLive]);
  return `${useWorkspaceRevision()} ${isLive} ${looks}`;
}

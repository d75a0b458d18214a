import { Ban, CircleAlert, CircleStop, Clock, Hand, SearchX, SkipForward } from "lucide-react";
import type { ReactNode } from "react";
import type { CallState } from "@/lib/view/selectors";
import { Spinner } from "../ui/states";

/** A state that is as it should be is told only to screen readers. */
const LOOKS: Record<CallState, { label: string; tone?: string; icon?: ReactNode }> = {
  writing: { label: "Writing", icon: <Spinner /> },
  running: { label: "Running", icon: <Spinner /> },
  done: { label: "Done" },
  missed: { label: "Not found", tone: "text-muted", icon: <SearchX size={14} /> },
  skipped: { label: "Skipped", tone: "text-muted", icon: <SkipForward size={14} /> },
  queued: { label: "Up next", tone: "text-muted", icon: <Clock size={14} /> },
  waiting: { label: "Waiting", tone: "text-warn", icon: <Hand size={14} /> },
  denied: { label: "Denied", tone: "text-ink", icon: <Ban size={14} className="text-danger" /> },
  failed: { label: "Failed", tone: "text-danger", icon: <CircleAlert size={14} /> },
  unfinished: { label: "Unfinished", tone: "text-muted", icon: <Clock size={14} /> },
  stopped: { label: "Stopped", tone: "text-muted", icon: <CircleStop size={14} /> },
};

export function StateLabel({
  state,
  isReadersTurn,
}: {
  state: CallState;
  isReadersTurn: boolean;
}): ReactNode {
  const { tone, icon } = LOOKS[state];
  const label = state === "waiting" && isReadersTurn ? "Waiting for you" : LOOKS[state].label;
  if (!icon) return <span className="sr-only">{label}</span>;
  return (
    <span className={`flex shrink-0 items-center gap-1.5 font-medium text-xs ${tone ?? "text-accent"}`}>
      {icon} <span className={tone ? "" : "sr-only"}>{label}</span>
    </span>
  );
}

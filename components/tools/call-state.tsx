import { Ban, Check, CircleAlert, CircleStop, Clock, Hand } from "lucide-react";
import type { ReactNode } from "react";
import type { CallState } from "@/lib/view/selectors";
import { Spinner } from "../ui/states";

const LOOKS: Record<CallState, { label: string; tone: string; icon: ReactNode; border?: string }> = {
  writing: { label: "Writing", tone: "text-muted", icon: <Spinner /> },
  queued: { label: "Up next", tone: "text-muted", icon: <Clock size={14} /> },
  waiting: {
    label: "Waiting for you",
    tone: "text-warn",
    icon: <Hand size={14} />,
    border: "border-warn/60",
  },
  running: { label: "Running", tone: "text-accent", icon: <Spinner /> },
  done: { label: "Done", tone: "text-muted", icon: <Check size={14} className="text-accent" /> },
  denied: {
    label: "Denied",
    tone: "text-ink",
    icon: <Ban size={14} className="text-danger" />,
    border: "border-dashed",
  },
  failed: {
    label: "Failed",
    tone: "text-danger",
    icon: <CircleAlert size={14} />,
    border: "border-danger/40",
  },
  stopped: { label: "Stopped", tone: "text-muted", icon: <CircleStop size={14} />, border: "border-dashed" },
};

export function borderOf(state: CallState): string {
  return LOOKS[state].border ?? "";
}

export function StateLabel({ state }: { state: CallState }): ReactNode {
  const { label, tone, icon } = LOOKS[state];
  return (
    <span className={`flex shrink-0 items-center gap-1.5 font-medium text-xs ${tone}`}>
      {icon} {label}
    </span>
  );
}

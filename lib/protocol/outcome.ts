import { isPause, type OmniMessage } from "./messages";
import { startsTask } from "./todos";

export const OUTCOMES = ["done", "failed", "paused", "stopped"] as const;

/** How a task ended. */
export type Outcome = (typeof OUTCOMES)[number];

/** The outcome that a task has if this message is its last. */
export function outcomeAfter(outcome: Outcome, message: OmniMessage): Outcome {
  const { payload, origin } = message;
  if (origin) return outcome;
  if (payload.type === "abort") return payload.cause === "stop" ? "stopped" : "failed";
  if (payload.type === "text" && isPause(payload.notice)) return "paused";
  return startsTask(message) ? "done" : outcome;
}

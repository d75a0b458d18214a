import { LIMITS } from "@/lib/protocol/limits";
import type { Retry } from "@/lib/protocol/messages";
import type { Fault } from "./ports";

/** The retry that follows a fault, if any does. A server that is coming back fails in several ways, so patience lasts. */
export function nextRetry(fault: Fault, last: Retry | undefined): Retry | undefined {
  if (fault.kind !== "timeout" && fault.kind !== "malformed") return undefined;
  const done = last?.attempt ?? 0;
  const max_attempts = Math.max(fault.retries ?? LIMITS.retries, last?.max_attempts ?? 0);
  if (done >= max_attempts) return undefined;
  const backoff = Math.min(LIMITS.firstBackoffMs * 2 ** done, LIMITS.longestBackoffMs);
  return { attempt: done + 1, max_attempts, delay_ms: Math.max(fault.retryAfterMs ?? 0, backoff) };
}

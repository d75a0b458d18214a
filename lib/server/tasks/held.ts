import type { HeldLog } from "@/lib/store/log/held-log";
import type { OpenEnds } from "@/lib/store/log/read";
import type { Channel } from "./channel";

/** What a runner gives to the work that it holds a lease for. */
export interface Held {
  rootId: string;
  channel: Channel;
  log: HeldLog;
  /** What the last holder of the lease left unfinished in the log. */
  ends: OpenEnds;
  /** Aborts on a Stop. With a `CodedError` as the reason, the task ends as a failure instead. */
  stop: AbortController;
  leaseEnded: AbortSignal;
  /** Waits for a database that is away, for as long as the lease lasts. */
  retrying<T>(work: () => Promise<T>): Promise<T>;
  /** To be called when whole messages have been committed. */
  onStored(): void;
}

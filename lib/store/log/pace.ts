import { performance } from "node:perf_hooks";

const SHORTEST_MS = 4;
const LONGEST_MS_FOR_EACH_LOG = 0.15;
/** How busy the main thread should be at most. */
const BUSY_SHARE = 0.85;

/**
 * The least time from one commit to the next. A commit costs a log the same whether it holds one delta
 * or five, so a busy server commits less often, and keeps time for requests and for starting tasks.
 */
export class Pace {
  private ms = SHORTEST_MS;
  private since = performance.eventLoopUtilization();

  /** After a commit to that many logs. */
  next(logs: number): number {
    if (logs < 2) return 0;
    const now = performance.eventLoopUtilization();
    const { utilization } = performance.eventLoopUtilization(now, this.since);
    this.since = now;
    const wanted = (this.ms * utilization) / BUSY_SHARE;
    this.ms = Math.max(SHORTEST_MS, Math.min(wanted, logs * LONGEST_MS_FOR_EACH_LOG));
    return this.ms;
  }
}

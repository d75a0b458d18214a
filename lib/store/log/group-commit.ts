import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";
import { untilAvailable } from "@/db/until-available";
import { type Append, commitAppends } from "./append";

/** The least time from one statement to the next while several logs write. Each has a fixed cost. */
const PACE_MS = 4;
const NOTHING = (): void => {};

/** A log with rows waiting. */
export interface Appender {
  takeWaiting(): { append: Append; settle(error?: unknown): void } | undefined;
}

type Write = NonNullable<ReturnType<Appender["takeWaiting"]>>;

export class LeaseLost extends Error {
  readonly code = "lease_lost";
}

/**
 * Writes all logs' waiting rows in one statement, and starts the next when that one returns:
 * no delay when idle, big batches under load. While the database is away, everyone waits.
 */
export class GroupCommit {
  private readonly waiting = new Set<Appender>();
  private readonly closed = new AbortController();
  private writing: Promise<void> | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly onCommit: (append: Append) => void,
  ) {}

  schedule(log: Appender): void {
    this.waiting.add(log);
    this.writing ??= this.writeAll();
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.writing;
  }

  /** The next statement goes out before the last is published, so that the two overlap. */
  private async writeAll(): Promise<void> {
    // Lets the rest of this turn of the event loop join the first batch.
    await nextTurn();
    let settle = NOTHING;
    while (this.waiting.size > 0) {
      const writes = [...this.waiting].flatMap((log) => log.takeWaiting() ?? []);
      this.waiting.clear();
      const nextAt = performance.now() + (writes.length > 1 ? PACE_MS : 0);
      const written = this.write(writes);
      await nextTurn();
      settle();
      settle = await written;
      const early = Math.floor(nextAt - performance.now());
      if (early < 1) continue;
      settle();
      settle = NOTHING;
      await sleep(early);
    }
    this.writing = undefined;
    settle();
  }

  /** Resolves to the function that publishes the writes and tells their owners. */
  private async write(writes: Write[]): Promise<() => void> {
    const appends = writes.map((write) => write.append);
    try {
      const stored = await untilAvailable(() => commitAppends(this.sql, appends), this.closed.signal);
      return () => {
        for (const { append, settle } of writes) {
          if (stored.has(append.rootId)) this.onCommit(append);
          settle(stored.has(append.rootId) ? undefined : new LeaseLost("Another owner has taken this log."));
        }
      };
    } catch (error) {
      if (writes.length === 1) return () => writes[0]?.settle(error);
      // One log's bad row must not fail the others.
      for (const write of writes) (await this.write([write]))();
      return NOTHING;
    }
  }
}

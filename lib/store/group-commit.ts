import type { Sql } from "postgres";
import { type Append, commitAppends } from "./append";
import { untilAvailable } from "./retry";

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

  private async writeAll(): Promise<void> {
    do {
      // Lets the rest of this turn of the event loop join the batch.
      await new Promise(setImmediate);
      const writes = [...this.waiting].flatMap((log) => log.takeWaiting() ?? []);
      this.waiting.clear();
      if (writes.length > 0) await this.write(writes);
    } while (this.waiting.size > 0);
    this.writing = undefined;
  }

  private async write(writes: Write[]): Promise<void> {
    let stored: Set<string>;
    try {
      const appends = writes.map((write) => write.append);
      stored = await untilAvailable(() => commitAppends(this.sql, appends), this.closed.signal);
    } catch (error) {
      // One log's bad row must not fail the others.
      if (writes.length === 1) writes[0]?.settle(error);
      else for (const write of writes) await this.write([write]);
      return;
    }
    for (const { append, settle } of writes) {
      if (stored.has(append.rootId)) this.onCommit(append);
      settle(stored.has(append.rootId) ? undefined : new LeaseLost("Another owner has taken this log."));
    }
  }
}

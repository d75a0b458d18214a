import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";
import { untilAvailable } from "@/db/until-available";
import { LeaseLost, type Versions } from "../instances/leases";
import { type Append, commitAppends } from "./append";

/** The least time from one statement to the next while several logs write. Each has a fixed cost. */
const PACE_MS = 4;
const NOTHING = (): void => {};

/** A statement that takes longer is waiting for a database that is away or full. */
const STALLED_MS = 5000;

export interface Write {
  append: Append;
  committed(versions: Versions): void;
  failed(error: unknown): void;
}

/** A log with rows waiting. */
export interface Appender {
  takeWaiting(): Write | undefined;
}

/**
 * Writes all logs' waiting rows in one statement, and starts the next when that one returns:
 * no delay when idle, big batches under load. While the database is away, everyone waits.
 */
export class GroupCommit {
  private readonly waiting = new Set<Appender>();
  private readonly closed = new AbortController();
  private writing: Promise<void> | undefined;
  private lastWriteAt = 0;

  constructor(
    private readonly sql: Sql,
    private readonly onCommit: (append: Append) => void,
  ) {}

  schedule(log: Appender): void {
    this.waiting.add(log);
    this.writing ??= this.writeAll();
  }

  get isStalled(): boolean {
    return this.writing !== undefined && performance.now() - this.lastWriteAt > STALLED_MS;
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.writing;
  }

  /** The next statement goes out before the last is published, so that the two overlap. */
  private async writeAll(): Promise<void> {
    this.lastWriteAt = performance.now();
    // Lets the rest of this turn of the event loop join the first batch.
    await nextTurn();
    let settle = NOTHING;
    while (this.waiting.size > 0) {
      const writes = [...this.waiting].flatMap((log) => log.takeWaiting() ?? []);
      this.waiting.clear();
      this.lastWriteAt = performance.now();
      const nextAt = this.lastWriteAt + (writes.length > 1 ? PACE_MS : 0);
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
        for (const { append, committed, failed } of writes) {
          const versions = stored.get(append.rootId);
          if (versions) {
            this.onCommit(append);
            committed(versions);
          } else failed(new LeaseLost("Another owner has taken this log."));
        }
      };
    } catch (error) {
      if (writes.length === 1) return () => writes[0]?.failed(error);
      // One log's bad row must not fail the others.
      for (const write of writes) (await this.write([write]))();
      return NOTHING;
    }
  }
}

import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "postgres";
import { untilAvailable } from "@/db/until-available";
import { LeaseLost, type Revisions } from "../instances/leases";
import { type Append, commitAppends } from "./append";
import { Pace } from "./pace";

/** A statement that takes longer is waiting for a database that is away or full. */
const STALLED_MS = 5000;

export interface Write {
  append: Append;
  committed(revisions: Revisions): void;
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
  private readonly pace = new Pace();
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

  private async writeAll(): Promise<void> {
    this.lastWriteAt = performance.now();
    while (true) {
      // Lets the rest of this turn of the event loop join the batch.
      await nextTurn();
      const writes = [...this.waiting].flatMap((log) => log.takeWaiting() ?? []);
      this.waiting.clear();
      if (writes.length === 0) break;
      this.lastWriteAt = performance.now();
      const tellHolders = await this.write(writes);
      // Holders are told only after the pause, so that what they hand in next is all that came during it.
      const pause = Math.floor(this.lastWriteAt + this.pace.next(writes.length) - performance.now());
      if (pause > 0) await sleep(pause);
      tellHolders();
    }
    this.writing = undefined;
  }

  /** Commits and publishes the writes. Resolves to the function that tells their holders. */
  private async write(writes: Write[]): Promise<() => void> {
    const appends = writes.map((write) => write.append);
    try {
      const stored = await untilAvailable(() => commitAppends(this.sql, appends), this.closed.signal);
      for (const append of appends) if (stored.has(append.rootId)) this.onCommit(append);
      return () => {
        for (const { append, committed, failed } of writes) {
          const revisions = stored.get(append.rootId);
          if (revisions) committed(revisions);
          else failed(new LeaseLost("Another holder has taken this log."));
        }
      };
    } catch (error) {
      if (writes.length === 1) return () => writes[0]?.failed(error);
      // One log's bad row must not fail the others.
      for (const write of writes) (await this.write([write]))();
      return () => {};
    }
  }
}

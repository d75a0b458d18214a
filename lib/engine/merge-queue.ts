import { type Deferred, deferred } from "@/lib/protocol/deferred";
import type { MessageEntry } from "@/lib/protocol/entries";
import { mergeDeltas } from "@/lib/protocol/segments";

function emptyBatch(): { entries: MessageEntry[]; taken: Deferred<void> } {
  return { entries: [], taken: deferred() };
}

/**
 * Many producers, one consumer, arrival order. The consumer gets all that is waiting as one batch,
 * so whatever is pushed without an `await` in between stays together.
 */
export class MergeQueue {
  private waiting = emptyBatch();
  private producers = 0;
  private crash: { error: unknown } | undefined;
  private wake = (): void => {};

  /** Resolves when the consumer has dealt with these entries and come back for more. */
  push(entries: MessageEntry[]): Promise<void> {
    const queued = this.waiting.entries;
    for (const entry of entries) {
      const last = queued.at(-1);
      const merged = last && mergeDeltas(last.message, entry.message);
      if (merged) queued[queued.length - 1] = { ...entry, message: merged };
      else queued.push(entry);
    }
    this.wake();
    return this.waiting.taken.promise;
  }

  /** Keeps the queue open until the producer is done. If it throws, the consumer does. */
  spawn(producer: () => Promise<unknown>): void {
    this.producers++;
    producer()
      .catch((error: unknown) => {
        this.crash ??= { error };
      })
      .finally(() => {
        this.producers--;
        this.wake();
      });
  }

  async *drain(): AsyncGenerator<MessageEntry[], void> {
    while (true) {
      if (this.crash) throw this.crash.error;
      const batch = this.waiting;
      if (batch.entries.length > 0) {
        this.waiting = emptyBatch();
        yield batch.entries;
        batch.taken.resolve();
      } else if (this.producers === 0) return;
      else {
        await new Promise<void>((resolve) => {
          this.wake = resolve;
        });
      }
    }
  }
}

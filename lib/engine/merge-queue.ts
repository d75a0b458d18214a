import { type Deferred, deferred } from "@/lib/common/deferred";
import { isPartial, type OmniMessage } from "@/lib/protocol/messages";
import { contentOf, partialOf } from "@/lib/protocol/segments";
import type { MessageEntry } from "@/lib/trace/entries";

/**
 * Many producers, one consumer, arrival order. The consumer gets all that is waiting as one batch,
 * so whatever is pushed without an `await` in between stays together.
 */
export class MergeQueue {
  private waiting: MessageEntry[] = [];
  /** For those who wait on the batch that is being filled, and on the one that the consumer has. */
  private filling: Deferred<void> | undefined;
  private taken: Deferred<void> | undefined;
  private consumerIsBusy = false;
  private closed = false;
  private wake: (() => void) | undefined;

  push(entries: MessageEntry[]): void {
    const { waiting } = this;
    for (const entry of entries) {
      const last = waiting.at(-1);
      const merged = last && mergeDeltas(last.message, entry.message);
      if (merged) waiting[waiting.length - 1] = { ...entry, message: merged };
      else waiting.push(entry);
    }
    if (waiting.length > 0) this.wake?.();
  }

  /** Resolves when the consumer has dealt with all that was pushed so far, and come back for more. */
  drained(): Promise<void> {
    if (this.waiting.length > 0) {
      this.filling ??= deferred();
      return this.filling.promise;
    }
    if (!this.consumerIsBusy) return Promise.resolve();
    this.taken ??= deferred();
    return this.taken.promise;
  }

  close(): void {
    this.closed = true;
    this.wake?.();
  }

  /** Resolves once something is waiting or the queue is closed. An async function would cost every delta. */
  ready(): Promise<void> {
    this.consumerIsBusy = false;
    this.taken?.resolve();
    if (this.waiting.length > 0 || this.closed) return Promise.resolve();
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  /** All that is waiting. After `ready`, that is nothing only if the queue is closed. */
  take(): MessageEntry[] {
    const batch = this.waiting;
    this.waiting = [];
    this.wake = undefined;
    this.taken = this.filling;
    this.filling = undefined;
    this.consumerIsBusy = batch.length > 0;
    return batch;
  }
}

/** One delta that says the same as both, or nothing if they aren't deltas of one segment. */
function mergeDeltas(first: OmniMessage, second: OmniMessage): OmniMessage | undefined {
  if (first.id !== second.id || !isPartial(first) || !isPartial(second)) return undefined;
  if (first.payload.event_type !== "delta" || second.payload.event_type !== "delta") {
    return undefined;
  }
  const joined = contentOf(first.payload) + contentOf(second.payload);
  return { ...first, payload: partialOf(first.payload, "delta", joined) };
}

import { repeat } from "@/lib/common/repeat";
import { readHeads } from "@/lib/store/log/read";
import type { Row, StoredEntry } from "@/lib/store/log/rows";
import type { Services } from "../services";

const POLL_MS = 1500;

export interface Watcher {
  readonly cursor: number;
  /** Entries that this instance has just committed. */
  deliver(rows: StoredEntry[]): void;
  /** The log may have entries that weren't delivered. */
  wake(): void;
}

/** Tells the watchers of each log about its commits, made here or on another instance. */
export class Hub {
  private readonly watchers = new Map<string, Set<Watcher>>();

  constructor(private readonly services: Services) {
    services.signals.listen((topic, id) => {
      if (topic === "log") this.wake(id);
      if (topic === "all") for (const rootId of this.watchers.keys()) this.wake(rootId);
    });
  }

  watch(rootId: string, watcher: Watcher): () => void {
    const watchers = this.watchers.get(rootId) ?? new Set();
    this.watchers.set(rootId, watchers.add(watcher));
    return () => {
      if (watchers.delete(watcher) && watchers.size === 0) this.watchers.delete(rootId);
    };
  }

  /** Only ever called with committed rows. */
  publish(rootId: string, rows: Row[]): void {
    for (const watcher of this.watchers.get(rootId) ?? []) watcher.deliver(rows);
    this.services.signals.sendToOthers("log", rootId);
    if (rows.some(changesLists)) this.services.signals.send("session", rootId);
  }

  /** The slow poll behind the signals. It skips moving watchers, which are always a little behind. */
  async poll(closed: AbortSignal): Promise<void> {
    const cursors = new WeakMap<Watcher, number>();
    await repeat({ everyMs: POLL_MS, until: closed }, async () => {
      const still: [string, Watcher][] = [];
      for (const [id, watchers] of this.watchers) {
        for (const watcher of watchers) {
          if (cursors.get(watcher) === watcher.cursor) still.push([id, watcher]);
          cursors.set(watcher, watcher.cursor);
        }
      }
      if (still.length > 0) await this.wakeIfBehind(still);
    });
  }

  private async wakeIfBehind(watchers: [rootId: string, Watcher][]): Promise<void> {
    const heads = await readHeads(
      this.services.db,
      watchers.map(([id]) => id),
    );
    // A log without a head was deleted, which its watchers find out by reading.
    for (const [id, watcher] of watchers)
      if (watcher.cursor < (heads.get(id) ?? Number.POSITIVE_INFINITY)) watcher.wake();
  }

  private wake(rootId: string): void {
    for (const watcher of this.watchers.get(rootId) ?? []) watcher.wake();
  }
}

function changesLists({ kind, type }: Row): boolean {
  return kind === "event" || kind === "prompt" || type === "approval_decision";
}

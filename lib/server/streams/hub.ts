import { setTimeout as sleep } from "node:timers/promises";
import { readHeads } from "@/lib/store/log-reader";
import type { Row, StoredEntry } from "@/lib/store/rows";
import type { Core } from "../core";

const POLL_MS = 2000;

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

  constructor(private readonly core: Core) {
    core.signals.listen((topic, id) => {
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
    this.core.signals.sendToOthers("log", rootId);
    if (rows.some(changesLists)) this.core.signals.send("session", rootId);
  }

  /** The slow poll behind the signals. */
  async poll(closed: AbortSignal): Promise<void> {
    while (await sleep(POLL_MS, true, { signal: closed }).catch(() => false)) {
      const ids = [...this.watchers.keys()];
      const heads =
        ids.length > 0
          ? await readHeads(this.core.connection.unprepared, ids).catch(() => undefined)
          : undefined;
      for (const id of heads ? ids : []) {
        const head = heads?.get(id) ?? Number.POSITIVE_INFINITY;
        for (const watcher of this.watchers.get(id) ?? []) if (watcher.cursor < head) watcher.wake();
      }
    }
  }

  private wake(rootId: string): void {
    for (const watcher of this.watchers.get(rootId) ?? []) watcher.wake();
  }
}

function changesLists({ kind, type }: Row): boolean {
  return kind === "event" || kind === "prompt" || type === "approval_decision";
}

import { setTimeout as sleep } from "node:timers/promises";
import type { SharedEvent } from "@/lib/protocol/events";
import type { Signals } from "@/lib/store/instances/signals";

const SHORTEST_PAUSE_MS = 50;
const PAUSE_MS_FOR_EACH_READER = 2;

type Reader = (events: SharedEvent[]) => void;

/** Tells which chats have changed. Every reader hears of every chat, so the more there are, the more is told at once. */
export class News {
  private readonly readers = new Set<Reader>();
  private readonly untold = new Set<string>();
  private isTelling = false;

  constructor(signals: Signals) {
    signals.listen((topic, id) => {
      if ((topic !== "session" && topic !== "all") || this.readers.size === 0) return;
      this.untold.add(id);
      if (!this.isTelling) void this.tell();
    });
  }

  subscribe(reader: Reader): () => void {
    this.readers.add(reader);
    return () => this.readers.delete(reader);
  }

  private async tell(): Promise<void> {
    this.isTelling = true;
    while (this.untold.size > 0) {
      const events = [...this.untold].map((id): SharedEvent => ({ type: "changed", session_id: id || null }));
      this.untold.clear();
      for (const reader of this.readers) reader(events);
      await sleep(Math.max(SHORTEST_PAUSE_MS, this.readers.size * PAUSE_MS_FOR_EACH_READER));
    }
    this.isTelling = false;
  }
}

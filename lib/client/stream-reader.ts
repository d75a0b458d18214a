import { createParser } from "eventsource-parser";
import type { SharedEvent } from "@/lib/protocol/events";
import { bindingHeaders } from "./binding";

const RETRY_MS = 700;
const DEAD_AFTER_MS = 8000;
/** Each chunk costs the browser as much as several events do, and the page draws less often than this anyway. */
const GATHER_MS = 80;

/** A shared event, with the key of the watch that it is for. */
export type Delivery = SharedEvent & { key?: string };

export type ReaderNews = { type: "events"; events: Delivery[] } | { type: "down" } | { type: "signed_out" };

/** Keeps one connection to `/api/events` open for a changing set of watches, each resumed at its own cursor. */
export class StreamReader {
  private readonly watches = new Map<string, { sessionId: string; cursor: number | null }>();
  private connection: AbortController | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private stopped = false;

  constructor(private readonly tell: (news: ReaderNews) => void) {
    this.reconnectIn(0);
  }

  has(key: string): boolean {
    return this.watches.has(key);
  }

  add(key: string, sessionId: string, cursor: number | null): void {
    this.watches.set(key, { sessionId, cursor });
    this.reconnectIn(0);
  }

  remove(key: string): void {
    if (this.watches.delete(key)) this.reconnectIn(500);
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
    this.connection?.abort();
  }

  private reconnectIn(ms: number): void {
    if (this.stopped) return;
    const due = this.timer !== undefined && ms > 0;
    if (due) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.connect(), ms);
  }

  private async connect(): Promise<void> {
    this.timer = undefined;
    this.connection?.abort();
    const connection = new AbortController();
    this.connection = connection;
    let watchdog: ReturnType<typeof setTimeout> | undefined;
    const heard = (): void => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => this.reconnectIn(0), DEAD_AFTER_MS);
    };
    heard();
    await this.read(connection.signal, heard).catch(() => {});
    clearTimeout(watchdog);
    if (connection.signal.aborted) return;
    this.tell({ type: "down" });
    this.reconnectIn(RETRY_MS);
  }

  private async read(signal: AbortSignal, heard: () => void): Promise<void> {
    const watches = [...this.watches];
    const list = watches.map(([, { sessionId, cursor }]) => `${sessionId}:${cursor ?? ""}`).join(",");
    const response = await fetch(`/api/events?watch=${list}&gather_ms=${GATHER_MS}`, {
      signal,
      headers: bindingHeaders(),
      cache: "no-store",
    });
    if (response.status === 401) this.tell({ type: "signed_out" });
    if (!response.ok || !response.body) return;

    // Changes to lists aren't replayed, so every new connection begins with one.
    let events: Delivery[] = [{ type: "changed", session_id: null }];
    const parser = createParser({
      onEvent({ data }): void {
        const event: SharedEvent = JSON.parse(data);
        const [key, watch] = ("watch" in event && watches[event.watch]) || [];
        if (watch && event.type === "item" && event.id !== null) watch.cursor = event.id;
        events.push({ ...event, key });
      },
    });
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    for (let next = await reader.read(); !next.done && !signal.aborted; next = await reader.read()) {
      heard();
      try {
        parser.feed(decoder.decode(next.value, { stream: true }));
      } finally {
        // The cursors have passed these events, so they go out even if the next was unreadable.
        this.tell({ type: "events", events });
        events = [];
      }
    }
  }
}

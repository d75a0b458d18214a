import { deferred } from "@/lib/common/deferred";
import { ownKey } from "./person";
import { randomId } from "./random-id";
import { type Delivery, type ReaderNews, StreamReader } from "./stream-reader";

// Browsers allow six connections to a host over HTTP/1.1, so the tabs share one. The tab that
// holds a lock reads the stream and broadcasts it. Without Web Locks, each tab reads its own.

const LEADER_LOCK = "weft-stream";
const SILENT_MS = 2500;
const TAKE_OVER_MS = 5000;

type Broadcast =
  | ReaderNews
  | { type: "new_leader" }
  | { type: "watch"; key: string; sessionId: string; cursor: number | null };

export interface Watcher {
  sessionId: string;
  /** The last SSE id received, from which a new leader resumes. */
  lastId: number | null;
  receive(event: Delivery): void;
}

export interface ConnectionListener {
  onStatus(online: boolean): void;
  onSignedOut(): void;
  onChange(sessionId: string | null): void;
}

export class Connection {
  private readonly locks = "locks" in navigator ? navigator.locks : undefined;
  private readonly channel = this.locks && new BroadcastChannel(ownKey("weft"));
  private readonly watchers = new Map<string, Watcher>();
  private reader: StreamReader | undefined;
  private candidacy: AbortController | undefined;
  private lastNews = performance.now();

  constructor(private readonly listener: ConnectionListener) {
    this.channel?.addEventListener("message", ({ data }: MessageEvent<Broadcast>) => this.receive(data));
    if (this.locks) this.standForLeader(false);
    else this.lead();
    let lastCheck = performance.now();
    setInterval(() => {
      // If this tab itself was asleep or busy, the silence says nothing about the server.
      if (performance.now() - lastCheck > 1000) this.lastNews = performance.now();
      lastCheck = performance.now();
      this.checkSilence();
    }, 250);
  }

  /** The watch holds a lock while it lives, so the leader learns of its end even if the tab crashes. */
  watch(watcher: Watcher): () => void {
    const key = `weft-watch-${randomId()}`;
    const ended = deferred();
    this.watchers.set(key, watcher);
    const hold = (): Promise<void> => {
      this.announce(key);
      return ended.promise;
    };
    void (this.locks ? this.locks.request(key, hold) : hold());
    return () => {
      this.watchers.delete(key);
      this.reader?.remove(key);
      ended.resolve();
    };
  }

  private announce(key: string): void {
    const watcher = this.watchers.get(key);
    if (watcher) this.post({ type: "watch", key, sessionId: watcher.sessionId, cursor: watcher.lastId });
  }

  private standForLeader(steal: boolean): void {
    this.candidacy?.abort();
    const candidacy = new AbortController();
    this.candidacy = candidacy;
    const leadForGood = (): Promise<never> => {
      this.lead();
      return new Promise(() => {});
    };
    this.locks
      ?.request(ownKey(LEADER_LOCK), steal ? { steal } : { signal: candidacy.signal }, leadForGood)
      .catch(() => {
        if (candidacy.signal.aborted) return;
        this.reader?.stop();
        this.reader = undefined;
        this.standForLeader(false);
      });
  }

  private lead(): void {
    this.reader = new StreamReader((news) => this.post(news));
    this.post({ type: "new_leader" });
  }

  /** Phones freeze background tabs, locks and all, so a visible tab takes over from a silent leader. */
  private checkSilence(): void {
    const silence = performance.now() - this.lastNews;
    if (silence > SILENT_MS) this.listener.onStatus(false);
    if (silence < TAKE_OVER_MS || this.reader || document.hidden) return;
    this.lastNews = performance.now();
    this.standForLeader(true);
  }

  private post(message: Broadcast): void {
    this.channel?.postMessage(message);
    this.receive(message);
  }

  private receive(message: Broadcast): void {
    if (message.type === "watch") this.adopt(message.key, message.sessionId, message.cursor);
    else this.lastNews = performance.now();
    if (message.type === "new_leader") for (const key of this.watchers.keys()) this.announce(key);
    if (message.type === "down") this.listener.onStatus(false);
    if (message.type === "signed_out") this.listener.onSignedOut();
    if (message.type !== "events") return;
    this.listener.onStatus(true);
    for (const event of message.events) {
      if (event.type === "changed") this.listener.onChange(event.session_id);
      else if (event.key) this.watchers.get(event.key)?.receive(event);
    }
  }

  private adopt(key: string, sessionId: string, cursor: number | null): void {
    const { reader } = this;
    if (!reader || reader.has(key)) return;
    reader.add(key, sessionId, cursor);
    void this.locks?.request(key, () => reader.remove(key));
  }
}

import { describeError } from "@/lib/common/text";
import { isRefused } from "@/lib/protocol/errors";
import type { History, StreamItem } from "@/lib/protocol/events";
import { reduce, viewOf, withOlder } from "@/lib/view/reducer";
import type { ChatView } from "@/lib/view/types";
import type { Watcher } from "./connection";
import { RenderPace } from "./render-pace";
import type { Delivery } from "./stream-reader";

const RETRY_MS = 1000;

export interface SyncState {
  status: "loading" | "live" | "gone";
  view: ChatView;
  /** The key of the next older page. */
  before: string | null;
  error?: string;
}

export interface SyncParts {
  fetchHistory(page: { before?: string; limit?: number }): Promise<History>;
  getState(): SyncState;
  setState(change: Partial<SyncState>): void;
}

/** Connects first and buffers, then fetches history, then applies what its cursor doesn't cover. */
export class ChatSync implements Watcher {
  lastId: number | null = null;
  private buffer: { id: number; item: StreamItem }[] = [];
  /** The last SSE id in the view, or `undefined` while history is loading. */
  private cursor: number | undefined;
  /** Rises with each resync, so that the reply to an earlier fetch is dropped. */
  private round = 0;
  private readonly pace = new RenderPace();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private loadingOlder: Promise<void> | undefined;

  constructor(
    readonly sessionId: string,
    private readonly parts: SyncParts,
  ) {}

  /** Events without an id are the opening snapshot, which history or the replayed gap also holds. */
  receive(event: Delivery): void {
    if (event.type === "gone") this.parts.setState({ status: "gone" });
    if (event.type !== "item") return;
    const { id, item } = event;
    if (item.type === "resync_required") this.reset();
    if (id === null) return;
    if (this.lastId === null) void this.load();
    this.lastId = Math.max(id, this.lastId ?? 0);
    this.buffer.push({ id, item });
    this.timer ??= setTimeout(() => this.flush(), this.pace.pauseMs);
  }

  reset(): void {
    this.round++;
    this.lastId = null;
    this.cursor = undefined;
    this.buffer = [];
  }

  loadOlder(limit?: number): Promise<void> {
    this.loadingOlder ??= this.fetchOlder(limit).finally(() => {
      this.loadingOlder = undefined;
    });
    return this.loadingOlder;
  }

  private async fetchOlder(limit: number | undefined): Promise<void> {
    const { before } = this.parts.getState();
    if (before === null) return;
    const page = await this.parts.fetchHistory({ before, limit });
    const now = this.parts.getState();
    if (now.before === before) this.parts.setState({ view: withOlder(now.view, page), before: page.before });
  }

  async load(round = this.round): Promise<void> {
    try {
      const history = await this.parts.fetchHistory({});
      if (round !== this.round) return;
      this.cursor = history.cursor;
      const view = reduce(viewOf(history), this.takeFresh());
      this.parts.setState({ status: "live", view, before: history.before, error: undefined });
    } catch (error) {
      if (round !== this.round) return;
      if (isRefused(error) && error.status === 404) this.parts.setState({ status: "gone" });
      else {
        this.parts.setState({ error: describeError(error) });
        setTimeout(() => round === this.round && this.load(round), RETRY_MS);
      }
    }
  }

  private flush(): void {
    this.timer = undefined;
    const fresh = this.takeFresh();
    if (fresh.length === 0) return;
    void this.pace.time(() => this.parts.setState({ view: reduce(this.parts.getState().view, fresh) }));
  }

  private takeFresh(): StreamItem[] {
    const fresh: StreamItem[] = [];
    if (this.cursor === undefined) return fresh;
    for (const { id, item } of this.buffer.splice(0)) {
      if (id <= this.cursor) continue;
      this.cursor = id;
      fresh.push(item);
    }
    return fresh;
  }
}

import { onAbort } from "@/lib/common/abort";
import { isRefused } from "@/lib/protocol/errors";
import type { SharedEvent } from "@/lib/protocol/events";
import type { Services } from "../services";
import type { Dialect } from "./dialects";
import type { Hub } from "./hub";
import { News } from "./news";
import { Outlet } from "./outlet";
import { type Resume, Subscription } from "./subscription";

const SSE_HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

export interface StreamRequest {
  watched: { id: string; lastEventId?: string | null }[];
  dialect: Dialect;
  /** Aborts when the client has gone. */
  signal: AbortSignal;
  isStillAuthorised(): Promise<boolean>;
}

/** The open streaming responses. */
export class Streams {
  private readonly outlets = new Map<Outlet, StreamRequest["isStillAuthorised"]>();
  private readonly news: News;

  constructor(
    private readonly services: Services,
    private readonly hub: Hub,
  ) {
    this.news = new News(services.signals);
    services.signals.listen((topic) => {
      if (topic !== "all") return;
      for (const [outlet, isStillAuthorised] of this.outlets)
        isStillAuthorised().then(
          (is) => is || outlet.close(),
          () => {},
        );
    });
  }

  open({ watched, dialect, signal, isStillAuthorised }: StreamRequest): Response {
    const { logger } = this.services;
    const outlet = new Outlet(dialect.keepAlive);
    this.outlets.set(outlet, isStillAuthorised);
    onAbort(outlet.closed, () => this.outlets.delete(outlet));
    onAbort(signal, () => outlet.close());
    // News can't be read again later, so a client without room for it has to reconnect.
    const tell = (events: SharedEvent[]): void =>
      dialect.news && outlet.hasRoom ? outlet.write(events.map(dialect.news).join("")) : outlet.close();
    if (dialect.news) onAbort(outlet.closed, this.news.subscribe(tell));

    for (const [watch, { id: rootId, lastEventId }] of watched.entries()) {
      const subscription = new Subscription(this.services.db, {
        rootId,
        outlet,
        replayEvents: this.services.config.WEFT_REPLAY_EVENTS,
        spell: (item) => dialect.item(item, watch),
        onEnd: (error) => {
          unwatch();
          if (isRefused(error)) return tell([{ type: "gone", watch }]);
          if (!outlet.closed.aborted) logger.error({ session_id: rootId, error }, "a stream broke off");
          outlet.close();
        },
      });
      // Watching starts before the head is read, so that no commit falls in between.
      const unwatch = this.hub.watch(rootId, subscription);
      onAbort(outlet.closed, unwatch);
      subscription.start(parseResume(lastEventId));
    }

    return new Response(outlet.body, { headers: SSE_HEADERS });
  }

  closeAll(): void {
    for (const outlet of this.outlets.keys()) outlet.close();
  }
}

function parseResume(lastEventId: string | null | undefined): Resume {
  if (!lastEventId) return undefined;
  return /^\d{1,15}$/.test(lastEventId) ? Number(lastEventId) : Number.NaN;
}

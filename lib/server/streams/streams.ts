import { onAbort } from "@/lib/common/abort";
import { isRefused } from "@/lib/protocol/errors";
import type { SharedEvent } from "@/lib/protocol/events";
import { hiddenAmong } from "@/lib/store/sessions/readers";
import type { Services } from "../services";
import type { Dialect } from "./dialects";
import type { Hub } from "./hub";
import { News } from "./news";
import { Outlet } from "./outlet";
import { Revocations } from "./revocations";
import { type Resume, Subscription } from "./subscription";

const SSE_HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

export interface StreamRequest {
  userId: string;
  watched: { id: string; lastEventId?: string | null }[];
  dialect: Dialect;
  gatherMs?: number;
  /** Aborts when the client has gone. */
  signal: AbortSignal;
  isStillSignedIn(): Promise<boolean>;
}

/** The open streaming responses. They end when `closed` aborts. */
export class Streams {
  private readonly news: News;
  private readonly revocations: Revocations;

  constructor(
    private readonly services: Services,
    private readonly hub: Hub,
    closed: AbortSignal,
  ) {
    this.news = new News(services);
    this.revocations = new Revocations(services);
    void this.revocations.poll(closed);
  }

  async open(request: StreamRequest): Promise<Response> {
    const { userId, watched, dialect, gatherMs, signal, isStillSignedIn } = request;
    const { db, config, logger } = this.services;
    const ids = watched.map(({ id }) => id);
    const hidden = await hiddenAmong(db, userId, ids);
    const shown = ids.filter((id) => !hidden.includes(id));
    const outlet = new Outlet(dialect.keepAlive, gatherMs);
    this.revocations.guard(
      outlet,
      async () => (await isStillSignedIn()) && (await hiddenAmong(db, userId, shown)).length === 0,
    );
    onAbort(signal, () => outlet.close());
    // News can't be read again later, so a client without room for it has to reconnect.
    const tell = (events: SharedEvent[]): void =>
      dialect.news && outlet.hasRoom ? outlet.write(events.map(dialect.news).join("")) : outlet.close();
    if (dialect.news) onAbort(outlet.closed, this.news.subscribe(userId, tell));

    for (const [watch, { id: rootId, lastEventId }] of watched.entries()) {
      if (hidden.includes(rootId)) {
        tell([{ type: "gone", watch }]);
        continue;
      }
      const subscription = new Subscription(db, {
        rootId,
        outlet,
        replayEvents: config.WEFT_REPLAY_EVENTS,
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
}

function parseResume(lastEventId: string | null | undefined): Resume {
  if (!lastEventId) return undefined;
  return /^\d{1,15}$/.test(lastEventId) ? Number(lastEventId) : Number.NaN;
}

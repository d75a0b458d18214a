import { onAbort } from "@/lib/common/abort";
import { isRefused } from "@/lib/protocol/errors";
import type { SharedEvent } from "@/lib/protocol/events";
import type { Services } from "../services";
import type { Dialect } from "./dialects";
import type { Hub } from "./hub";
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
  private readonly outlets = new Set<Outlet>();

  constructor(
    private readonly services: Services,
    private readonly hub: Hub,
  ) {}

  open({ watched, dialect, signal, isStillAuthorised }: StreamRequest): Response {
    const { signals, logger } = this.services;
    const outlet = new Outlet(dialect.keepAlive);
    this.outlets.add(outlet);
    onAbort(outlet.closed, () => this.outlets.delete(outlet));
    onAbort(signal, () => outlet.close());
    // News can't be read again later, so a client without room for it has to reconnect.
    const tell = (event: SharedEvent): void =>
      dialect.news && outlet.hasRoom ? outlet.write(dialect.news(event)) : outlet.close();

    for (const [watch, { id: rootId, lastEventId }] of watched.entries()) {
      const subscription = new Subscription(this.services.db, {
        rootId,
        outlet,
        replayEvents: this.services.config.WEFT_REPLAY_EVENTS,
        spell: (item) => dialect.item(item, watch),
        onEnd: (error) => {
          unwatch();
          if (isRefused(error)) return tell({ type: "gone", watch });
          if (!outlet.closed.aborted) logger.error({ session_id: rootId, error }, "a stream broke off");
          outlet.close();
        },
      });
      // Watching starts before the head is read, so that no commit falls in between.
      const unwatch = this.hub.watch(rootId, subscription);
      onAbort(outlet.closed, unwatch);
      subscription.start(parseResume(lastEventId));
    }

    const stopListening = signals.listen((topic, id) => {
      if (dialect.news && (topic === "session" || topic === "all"))
        tell({ type: "changed", session_id: id || null });
      if (topic === "all")
        isStillAuthorised().then(
          (is) => is || outlet.close(),
          () => {},
        );
    });
    onAbort(outlet.closed, stopListening);
    return new Response(outlet.body, { headers: SSE_HEADERS });
  }

  closeAll(): void {
    for (const outlet of this.outlets) outlet.close();
  }
}

function parseResume(lastEventId: string | null | undefined): Resume {
  if (!lastEventId) return undefined;
  return /^\d{1,15}$/.test(lastEventId) ? Number(lastEventId) : Number.NaN;
}

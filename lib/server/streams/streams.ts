import type { ServerResponse } from "node:http";
import { onAbort } from "@/lib/common/abort";
import { isRefused } from "@/lib/protocol/errors";
import type { SharedEvent } from "@/lib/protocol/events";
import { readHead } from "@/lib/store/log/read";
import type { Services } from "../services";
import type { Hub } from "./hub";
import { type Heartbeat, Outlet } from "./outlet";
import { type Framing, type Resume, Subscription } from "./subscription";

const SSE_HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};
const COMMENT = { text: ":\n\n", everyMs: 15_000 };
/** Often enough for a page to notice a silent loss within three seconds. */
const PING = { text: 'data: {"type":"ping"}\n\n', everyMs: 1000 };

export interface Caller {
  response: ServerResponse;
  isStillAuthorised(): Promise<boolean>;
}

function parseResume(lastEventId: string | null | undefined): Resume {
  if (!lastEventId) return undefined;
  return /^\d{1,15}$/.test(lastEventId) ? Number(lastEventId) : Number.NaN;
}

export class Streams {
  private readonly open = new Set<Outlet>();

  constructor(
    private readonly services: Services,
    private readonly hub: Hub,
  ) {}

  /** One session's stream, for API clients. */
  async ofSession(rootId: string, lastEventId: string | null | undefined, caller: Caller): Promise<Response> {
    await readHead(this.services.db, rootId);
    const outlet = this.createOutlet(COMMENT, caller);
    const frame: Framing = (data, isServerEvent, id) =>
      `${id === undefined ? "" : `id: ${id}\n`}${isServerEvent ? "event: server_event\n" : ""}data: ${data}\n\n`;
    this.subscribe(rootId, parseResume(lastEventId), outlet, frame, () => outlet.close());
    return new Response(outlet.body, { headers: SSE_HEADERS });
  }

  /** Many sessions, and news of the chat list, over one connection that all of a browser's tabs share. */
  shared(watched: { id: string; lastEventId?: string }[], caller: Caller): Response {
    const outlet = this.createOutlet(PING, caller);
    const tell = (notice: SharedEvent): void => outlet.write(`data: ${JSON.stringify(notice)}\n\n`);
    for (const [watch, { id: rootId, lastEventId }] of watched.entries()) {
      const frame: Framing = (data, _isServerEvent, id) =>
        `data: {"type":"item","watch":${watch},"id":${id ?? null},"item":${data}}\n\n`;
      this.subscribe(rootId, parseResume(lastEventId), outlet, frame, (error) =>
        isRefused(error) ? tell({ type: "gone", watch }) : outlet.close(),
      );
    }
    const stopListening = this.services.signals.listen((topic, id) => {
      if (topic !== "session" && topic !== "all") return;
      // News can't be read again later, so a client without room for it has to reconnect.
      if (outlet.hasRoom) tell({ type: "changed", session_id: id || null });
      else outlet.close();
    });
    onAbort(outlet.closed, stopListening);
    return new Response(outlet.body, { headers: SSE_HEADERS });
  }

  closeAll(): void {
    for (const outlet of this.open) outlet.close();
  }

  private createOutlet(heartbeat: Heartbeat, { response, isStillAuthorised }: Caller): Outlet {
    const outlet = new Outlet(response, heartbeat);
    const stopListening = this.services.signals.listen(async (topic) => {
      if (topic === "all" && !(await isStillAuthorised().catch(() => true))) outlet.close();
    });
    this.open.add(outlet);
    onAbort(outlet.closed, () => {
      this.open.delete(outlet);
      stopListening();
    });
    return outlet;
  }

  private subscribe(
    rootId: string,
    resume: Resume,
    outlet: Outlet,
    frame: Framing,
    onEnd: (error: unknown) => void,
  ): void {
    const subscription = new Subscription(this.services, rootId, outlet, frame, (error) => {
      unwatch();
      if (!isRefused(error) && !outlet.closed.aborted)
        this.services.logger.error({ session_id: rootId, error }, "a stream broke off");
      onEnd(error);
    });
    // Watching starts before the head is read, so that no commit falls in between.
    const unwatch = this.hub.watch(rootId, subscription);
    onAbort(outlet.closed, unwatch);
    subscription.start(resume);
  }
}

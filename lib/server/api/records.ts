import { z } from "zod";
import { history, sharedEvent, streamItem } from "@/lib/protocol/events";
import { message } from "@/lib/protocol/payloads";
import { label } from "@/lib/protocol/requests";
import { rebuiltRequest } from "@/lib/protocol/resources";
import type { Runtime } from "../runtime";
import { SHARED, SINGLE } from "../streams/dialects";
import type { StreamRequest } from "../streams/streams";
import { session, uuid, wholeNumber } from "./fields";
import { operation } from "./operation";

const SSE = "text/event-stream";
const JSON_LINES = "application/x-ndjson";

function openStream(
  request: Request,
  { access, streams }: Runtime,
  what: Pick<StreamRequest, "watched" | "dialect">,
): Response {
  return streams.open({
    ...what,
    signal: request.signal,
    isStillAuthorised: () => access.isAuthorised(request.headers),
  });
}

export const getHistory = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/messages",
    summary: "Read a chat's history from one snapshot",
    params: session,
    query: {
      limit: wholeNumber(1, 1e9).optional(),
      before: wholeNumber(1, Number.MAX_SAFE_INTEGER).optional(),
    },
    reply: history,
  },
  ({ params, query }, { records }) => records.history(params.id, query),
);

export const streamSession = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/stream",
    summary: "Follow a chat as server-sent events",
    params: session,
    query: { last_event_id: z.string().optional() },
    produces: SSE,
    reply: streamItem,
  },
  async ({ params: { id }, query, request }, weft) => {
    await weft.chats.read(id);
    const lastEventId = request.headers.get("last-event-id") ?? query.last_event_id;
    return openStream(request, weft, { watched: [{ id, lastEventId }], dialect: SINGLE });
  },
);

const watchList = z
  .string()
  .default("")
  .describe("Session ids, each with an optional `:<last event id>`, separated by commas")
  .transform((list) =>
    list
      .split(",")
      .filter(Boolean)
      .map((item) => item.split(":"))
      .map(([id, lastEventId]) => ({ id, lastEventId })),
  )
  .pipe(z.array(z.object({ id: uuid, lastEventId: z.union([z.string(), z.undefined()]) })).max(200));

export const streamShared = operation(
  {
    method: "GET",
    path: "/api/events",
    summary: "Follow many chats, and changes to the chat list, over one connection",
    query: { watch: watchList },
    produces: SSE,
    reply: sharedEvent,
  },
  ({ query, request }, weft) => openStream(request, weft, { watched: query.watch, dialect: SHARED }),
);

export const getTrace = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/trace",
    summary: "Read a session's own Trace; a subagent's id works too",
    params: session,
    produces: JSON_LINES,
    reply: message,
  },
  ({ params }, { records }) => records.trace(params.id),
);

export const getRequest = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/requests/{message_id}",
    summary: "Rebuild what the model was given at a request_begin or compaction_begin",
    params: { ...session, message_id: label },
    reply: rebuiltRequest,
  },
  ({ params }, { records }) => records.request(params.id, params.message_id),
);

export const exportSession = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/export",
    summary: "Download a chat as Markdown or JSON Lines",
    params: session,
    query: { format: z.enum(["markdown", "jsonl"]).default("markdown") },
    produces: "*/*",
  },
  ({ params, query }, { records }) => records.export(params.id, query.format),
);

import { z } from "zod";
import { history, sharedEvent, streamItem } from "@/lib/protocol/events";
import { message } from "@/lib/protocol/payloads";
import { label } from "@/lib/protocol/requests";
import { rebuiltRequest } from "@/lib/protocol/resources";
import type { Runtime } from "../runtime";
import { SHARED, SINGLE } from "../streams/dialects";
import type { StreamRequest } from "../streams/streams";
import { historyPage, session, uuid, wholeNumber } from "./fields";
import { operation } from "./operation";

const SSE = "text/event-stream";
const JSON_LINES = "application/x-ndjson";

function openStream(
  request: Request,
  { signIns, streams }: Runtime,
  what: Pick<StreamRequest, "userId" | "watched" | "dialect" | "gatherMs">,
): Promise<Response> {
  return streams.open({
    ...what,
    signal: request.signal,
    isStillSignedIn: async () => (await signIns.identify(request.headers, { for: "api" })) !== undefined,
  });
}

export const getHistory = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/messages",
    access: "viewers",
    summary: "Read a chat's history from one snapshot",
    params: session,
    query: historyPage,
    reply: history,
  },
  ({ params, query }, { records }) => records.history(params.id, query),
);

export const streamSession = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/stream",
    access: "viewers",
    summary: "Follow a chat as server-sent events",
    params: session,
    query: { last_event_id: z.string().optional() },
    produces: SSE,
    reply: streamItem,
  },
  ({ person, chat: { id }, query, request }, weft) => {
    const lastEventId = request.headers.get("last-event-id") ?? query.last_event_id;
    return openStream(request, weft, { userId: person.id, watched: [{ id, lastEventId }], dialect: SINGLE });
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
    access: "signed_in",
    summary: "Follow many chats, and changes to the chat list, over one connection",
    query: {
      watch: watchList,
      gather_ms: wholeNumber(0, 500)
        .default(0)
        .describe("Events that follow a chunk within this time come together, as the next"),
    },
    produces: SSE,
    reply: sharedEvent,
  },
  ({ person, query, request }, weft) =>
    openStream(request, weft, {
      userId: person.id,
      watched: query.watch,
      dialect: SHARED,
      gatherMs: query.gather_ms,
    }),
);

export const getTrace = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/trace",
    access: "viewers",
    orSubagent: true,
    summary: "Read a session's own Trace; a subagent's id works too",
    params: session,
    produces: JSON_LINES,
    reply: message,
  },
  ({ chat, params }, { records }) => records.trace(chat.id, params.id),
);

export const getRequest = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/requests/{message_id}",
    access: "viewers",
    orSubagent: true,
    summary: "Rebuild what the model was given at a request_begin or compaction_begin",
    params: { ...session, message_id: label },
    reply: rebuiltRequest,
  },
  ({ chat, params }, { records }) => records.request(chat.id, params.id, params.message_id),
);

export const exportSession = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/export",
    access: "viewers",
    summary: "Download a chat as Markdown or JSON Lines",
    params: session,
    query: { format: z.enum(["markdown", "jsonl"]).default("markdown") },
    produces: "*/*",
    isDownload: true,
  },
  ({ person, chat, query }, { records }) => records.export({ person, chat }, query.format),
);

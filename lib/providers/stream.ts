import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import type { Fault, LlmEvent } from "@/lib/engine/ports";
import { isRecord, parseJson } from "@/lib/protocol/json";
import { LIMITS } from "@/lib/protocol/limits";
import type { Api } from "@/lib/protocol/resources";
import { describeError } from "@/lib/protocol/text";
import { AnthropicReader } from "./anthropic/reader";
import { anthropicBody } from "./anthropic/request";
import { type ErrorReply, sortError, sortNetworkError } from "./faults";
import { readBody, send } from "./http";
import { ChatReader } from "./openai-chat/reader";
import { chatBody } from "./openai-chat/request";
import { ResponsesReader } from "./openai-responses/reader";
import { responsesBody } from "./openai-responses/request";
import { type Endpoint, EventSink, type WireFormat, type WireRequest } from "./wire";

export const FORMATS: Record<Api, WireFormat> = {
  "openai-chat": { path: "/chat/completions", body: chatBody, reader: (sink) => new ChatReader(sink) },
  "openai-responses": {
    path: "/responses",
    body: responsesBody,
    reader: (sink) => new ResponsesReader(sink),
  },
  anthropic: { path: "/v1/messages", body: anthropicBody, reader: (sink) => new AnthropicReader(sink) },
};

/** Parameters that a reply can do without, and how a server that rejects one names it. */
const DISPENSABLE: Record<string, RegExp> = {
  stream_options: /stream_options|include_usage/,
  include: /encrypted[ _]content is not supported|"param":"include"/i,
  prompt_cache_key: /prompt_cache_key/,
};
const ABOUT_IMAGES = /(?<![a-z-])(image|vision|multimodal)/i;
const NO_IMAGES = /image input is not supported|support image input/i;
const ERROR_BYTES = 64 * 1024;
/** JSON may spell a character in six. */
const MAX_EVENT_CHARS = LIMITS.modelMessageChars * 7;

/** Sends one request and reads the reply. Every failure is an event; nothing is thrown or retried. */
export function streamFrom(
  endpoint: Endpoint,
  request: WireRequest | Promise<WireRequest>,
  signal: AbortSignal,
): AsyncIterable<LlmEvent> {
  return eventsFrom(endpoint, async (sink) => {
    const opened = await connect(endpoint, await request, signal);
    if ("kind" in opened) sink.fault(opened);
    else await readInto(sink, endpoint, opened);
  });
}

export function readStream(endpoint: Endpoint, body: Readable): AsyncIterable<LlmEvent> {
  return eventsFrom(endpoint, (sink) => readInto(sink, endpoint, body));
}

function eventsFrom(endpoint: Endpoint, fill: (sink: EventSink) => Promise<void>): EventSink {
  const sink = new EventSink((error) => sortError({ body: error }, endpoint));
  fill(sink).catch((error: unknown) => sink.fault({ kind: "malformed", message: describeError(error) }));
  return sink;
}

async function connect(
  endpoint: Endpoint,
  request: WireRequest,
  signal: AbortSignal,
): Promise<Readable | Fault> {
  const format = FORMATS[endpoint.api];
  const omitted = new Set<string>();
  let wanted = request;
  try {
    while (true) {
      const body = format.body(wanted, endpoint.quirks);
      for (const name of omitted) delete body[name];
      const response = await send(endpoint, format.path, signal, body);
      if (response.statusCode < 300) return response.body;

      const { statusCode: status, headers } = response;
      const reply: ErrorReply = { status, headers, body: await readBody(response, ERROR_BYTES) };
      const fault = sortError(reply, endpoint);
      const text = JSON.stringify(reply.body);
      const isBadRequest = status === 400 || status === 422;
      const rejected = Object.keys(body).find((name) => isBadRequest && DISPENSABLE[name]?.test(text));
      const rejectsImages =
        wanted.images.size > 0 &&
        fault.kind !== "overflow" &&
        ((isBadRequest && ABOUT_IMAGES.test(text)) || NO_IMAGES.test(text));
      if (rejected) omitted.add(rejected);
      // An old image must not block the chat for good; a new one is worth telling the person about.
      else if (rejectsImages && !endsWithImage(wanted)) wanted = { ...wanted, images: new Map() };
      else return rejectsImages ? imageFault(fault, wanted) : fault;
    }
  } catch (error) {
    return sortNetworkError(error, endpoint);
  }
}

function endsWithImage({ context, images }: WireRequest): boolean {
  const start = context.findLastIndex((item) => item.role !== "user" || item.source !== "prompt") + 1;
  return context
    .slice(start)
    .some(
      (item) =>
        item.role === "user" && item.content.type === "attachment" && images.has(item.content.attachment_id),
    );
}

function imageFault({ message }: Fault, { model }: WireRequest): Fault {
  return {
    kind: "permanent",
    message: `${model.model_id} didn't accept the image: choose a model that takes images, or go on without it. ${message}`,
  };
}

async function readInto(sink: EventSink, endpoint: Endpoint, body: Readable): Promise<void> {
  const reader = FORMATS[endpoint.api].reader(sink);
  const decoder = new StringDecoder();
  /** The body so far, until it turns out to be an event stream. */
  let plain: string | undefined = "";
  const parser = createParser({
    maxBufferSize: MAX_EVENT_CHARS,
    onError: (error) => error.type === "max-buffer-size-exceeded" && sink.unreadable(),
    onEvent({ data, event }): void {
      plain = undefined;
      if (event === "error") sink.error(parseJson(data) ?? data);
      else if (data && !sink.ended) reader.read(data);
    },
  });

  body.on("data", (chunk: Buffer) => {
    const text = decoder.write(chunk);
    if (plain !== undefined && plain.length < ERROR_BYTES) plain += text;
    try {
      parser.feed(text);
    } catch {
      sink.unreadable();
    }
    // A body that has ended by then keeps its connection for the next request.
    if (sink.ended) setImmediate(() => body.destroy());
  });
  const lost = await finished(body).then(
    () => parser.feed("\n\n"),
    (error: unknown) => sortNetworkError(error, endpoint),
  );
  reader.end();
  sink.fault(lost ?? faultAtEnd(endpoint, plain));
}

function faultAtEnd(endpoint: Endpoint, plain: string | undefined): Fault {
  const json = plain && parseJson(plain);
  const first: unknown = Array.isArray(json) ? json[0] : json;
  if (isRecord(first) && (first.error || first.object === "error"))
    return sortError({ body: json }, endpoint);
  const notAStream = plain && /^\s*[<{]/.test(plain);
  const message = notAStream
    ? `${endpoint.label} answered with something other than an event stream. Is ${endpoint.base_url} its API's address?`
    : `${endpoint.label} ended its reply early.`;
  return { kind: "malformed", message };
}

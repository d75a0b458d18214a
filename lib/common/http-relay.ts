import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  ServerResponse,
  STATUS_CODES,
} from "node:http";
import type { Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";

const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(connection|authorization|authenticate)|te|trailer|upgrade|expect)$/;

/** The headers that a proxy passes on. `transfer-encoding` stays, since Node frames the body by it. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** Ends each stream when the other is gone, after what it still has to write. */
export function endTogether(one: Duplex, other: Duplex): void {
  for (const [first, second] of [
    [one, other],
    [other, one],
  ] as const) {
    const follow = (): void => void (first.errored ? second.destroy() : second.end(() => second.destroy()));
    first.on("error", () => {}).once("close", follow);
    if (first.destroyed) follow();
  }
}

/** Where a request's answer goes: a response, or the bare connection of a request to upgrade. */
export type Client = ServerResponse | Duplex;

export interface NextHop {
  socket: Socket;
  /** In place of the request's own. */
  path?: string;
  headers: IncomingHttpHeaders;
  rewrite(answered: IncomingHttpHeaders): IncomingHttpHeaders;
  /** What follows the body of an answer with these headers, if anything. */
  ending?(answered: IncomingHttpHeaders): string | undefined;
  /** How long the answer may take to begin. */
  withinMs?: number;
}

/** Carries one request and its answer, or a WebSocket. It resolves when the answer has begun. */
export function relay(
  asked: IncomingMessage,
  client: Client,
  { socket, path = asked.url, headers, rewrite, ending, withinMs }: NextHop,
): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    const timer =
      withinMs &&
      setTimeout(() => reject(new Error(`It didn't answer within ${withinMs / 1000} s.`)), withinMs);
    socket.on("error", reject).once("close", () => {
      clearTimeout(timer);
      reject(new Error("It closed the connection without an answer."));
    });
    client.once("close", () => socket.destroy());
    if (client.destroyed) socket.destroy();
    const upgrade = !(client instanceof ServerResponse) && {
      connection: "upgrade",
      upgrade: asked.headers.upgrade,
    };
    const sent = request({
      method: asked.method,
      path,
      headers: { ...headers, ...upgrade },
      createConnection: () => socket,
    });
    function pass(
      answer: IncomingMessage,
      body: Duplex | IncomingMessage,
      more: IncomingHttpHeaders = {},
    ): void {
      clearTimeout(timer);
      const last = body === answer ? ending?.(answer.headers) : undefined;
      const { "content-length": _, ...unmeasured } = answer.headers;
      try {
        writeHead(client, answer.statusCode ?? 502, {
          ...rewrite(last ? unmeasured : answer.headers),
          ...more,
        });
        pipeline(last ? followedBy(body, last) : body, client, () => {});
        resolve();
      } catch (error) {
        reject(error);
      }
    }
    sent.on("error", reject).on("response", (answer) => pass(answer, answer));
    if (client instanceof ServerResponse) return void asked.pipe(sent);
    sent.end().on("upgrade", (answer, _, head) => {
      socket.unshift(head);
      endTogether(client, socket);
      pass(answer, socket, { connection: "upgrade", upgrade: answer.headers.upgrade });
      client.pipe(socket);
    });
  });
}

async function* followedBy(body: AsyncIterable<Buffer>, last: string): AsyncGenerator<Buffer> {
  yield* body;
  yield Buffer.from(last);
}

export function answerInWords(
  client: Client,
  status: number,
  text: string,
  more: IncomingHttpHeaders = {},
): void {
  if (client instanceof ServerResponse && client.headersSent) return void client.destroy();
  const body = Buffer.from(`${text}\n`);
  const own = {
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    connection: "close",
  };
  writeHead(client, status, { ...own, "content-length": String(body.length), ...more });
  client.end(body);
}

function writeHead(
  client: Client,
  status: number,
  { "content-length": length, ...rest }: IncomingHttpHeaders,
): void {
  // Node reads a header as one character for each byte. It writes it back so only as `latin1`, and a file's name only ahead of the length.
  const headers = { ...rest, ...(length && { "content-length": length }) };
  const reason = STATUS_CODES[status] ?? "Unknown";
  if (client instanceof ServerResponse)
    return void client.writeHead(status, reason, headers).write("", "latin1");
  // On a bare connection, the body ends when that does.
  const lines = Object.entries({ connection: "close", ...headers, "transfer-encoding": [] }).flatMap(
    ([name, value = []]) => [value].flat().map((one) => `${name}: ${one}\r\n`),
  );
  client.write(`HTTP/1.1 ${status} ${reason}\r\n${lines.join("")}\r\n`, "latin1");
}

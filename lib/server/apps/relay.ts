import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  ServerResponse,
  STATUS_CODES,
} from "node:http";
import type { Socket } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { endTogether } from "@/lib/common/http-relay";
import { Refused } from "@/lib/protocol/errors";

/** A development server may have to compile a page first. */
const ANSWER_MS = 2 * 60_000;

/** Where a request's answer goes: a response, or the bare connection of a request to upgrade. */
export type Client = ServerResponse | Duplex;

export interface NextHop {
  socket: Socket;
  headers: IncomingHttpHeaders;
  rewrite(answered: IncomingHttpHeaders): IncomingHttpHeaders;
}

/** Carries one request and its answer, or a WebSocket. It resolves when the answer has begun. */
export function relay(
  asked: IncomingMessage,
  client: Client,
  { socket, headers, rewrite }: NextHop,
): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    const isUpgrade = !(client instanceof ServerResponse);
    const timer = setTimeout(
      () =>
        reject(new Refused(504, "app_silent", `The app didn't answer within ${ANSWER_MS / 60_000} minutes.`)),
      ANSWER_MS,
    );
    socket.on("error", reject).once("close", () => clearTimeout(timer));
    client.once("close", () => socket.destroy());
    if (client.destroyed) socket.destroy();
    const upgrade = isUpgrade && { connection: "upgrade", upgrade: asked.headers.upgrade };
    const sent = request({
      method: asked.method,
      path: asked.url,
      headers: { ...headers, ...upgrade },
      createConnection: () => socket,
    });
    function pass(
      answer: IncomingMessage,
      body: Duplex | IncomingMessage,
      more: IncomingHttpHeaders = {},
    ): void {
      clearTimeout(timer);
      try {
        writeHead(client, answer.statusCode ?? 502, { ...rewrite(answer.headers), ...more });
        pipeline(body, client, () => {});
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

export function answerInWords(
  client: Client,
  status: number,
  text: string,
  more: IncomingHttpHeaders = {},
): void {
  if (client instanceof ServerResponse && client.headersSent) return void client.destroy();
  writeHead(client, status, {
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    ...more,
  });
  client.end(`${text}\n`);
}

function writeHead(client: Client, status: number, headers: IncomingHttpHeaders): void {
  if (client instanceof ServerResponse) return void client.writeHead(status, headers).flushHeaders();
  // On a bare connection, the body ends when that does.
  const { "transfer-encoding": _, ...rest } = headers;
  const lines = Object.entries({ connection: "close", ...rest }).flatMap(([name, value = []]) =>
    [value].flat().map((one) => `${name}: ${one}\r\n`),
  );
  client.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n`, "latin1");
}

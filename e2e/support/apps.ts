import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { poll } from "./api-client";

/** Answers with the headers that it got, and echoes what follows an upgrade. `/endless` never ends. */
export const ECHO_SERVER = `require("http").createServer((request, response) => {
  if (request.url === "/endless") return response.write("more");
  response.writeHead(request.url === "/moved" ? 302 : 200, {
    location: "http://localhost:8000/new?a",
    "set-cookie": "own=1; Domain=localhost; SameSite=Lax",
    "x-frame-options": "DENY",
    "content-security-policy": "img-src 'self'; report-uri https://b.test; frame-ancestors 'none'",
  });
  request.toArray().then((body) => response.end(JSON.stringify({ ...request.headers, body: body.join("") })));
}).on("upgrade", (_, socket) => {
  socket.on("error", () => {}).write("HTTP/1.1 101 OK\\r\\nconnection: upgrade\\r\\nupgrade: echo\\r\\n\\r\\n");
  socket.pipe(socket);
}).listen(8000, process.argv[2]);`;

export async function portsOf(chat, count = 1) {
  await poll(async () => (await chat.ok("GET", "/ports")).ports.length).toBe(count);
  return (await chat.ok("GET", "/ports")).ports;
}

/** Sends a request for an app's address to a server, as a browser would that resolves the name to it. */
export function ask(server, address, { body = undefined, ...headers } = {}) {
  const { host, pathname } = new URL(address);
  return request(server.url + pathname, {
    method: body ? "POST" : "GET",
    agent: false,
    headers: { host, ...headers },
  }).end(body);
}

export async function visit(...asked) {
  const [response] = await once(ask(...asked), "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

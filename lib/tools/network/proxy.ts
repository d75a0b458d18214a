import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { answerInWords, endToEnd, endTogether, relay } from "@/lib/common/http-relay";
import { describeError, errorCode } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { formatHost, type Host, isLoopbackName, parseHost } from "@/lib/protocol/hosts";
import { withoutBrackets } from "../web/addresses";
import { type Line, overTls, type Use } from "./dial";
import type { Passage } from "./passage";
import { type Greeting, readGreeting } from "./server-name";

/** Marks an answer as the proxy's own, in the header that RFC 9209 has for it. */
const OWN_ANSWER = { "proxy-status": "weft" };

/** What the proxy needs of the chat's network that it serves. */
export interface Inside {
  /** The passage of the command that a connection comes from. */
  passageOf(client: Socket): Promise<Passage | undefined>;
  connect(name: string, port: number): Promise<Socket>;
}

interface Target {
  host: Required<Host>;
  line: Line;
  /** Left out for a server of the chat's own. */
  passage?: Passage;
}

/** The HTTP proxy that is the only way out of a chat's network. It gets its connections through `emit`. */
export function createProxy(inside: Inside): Server {
  async function reach(client: Socket, authority: string, usualPort: number, use: Use): Promise<Target> {
    const parsed = parseHost(authority);
    if (!parsed) throw new CodedError("invalid_arguments", "That is no plain host name or IP address.");
    const host = { port: usualPort, ...parsed };
    const passage = await inside.passageOf(client);
    if (!passage) throw new CodedError("address_refused", "No host is open to this program.");
    const isOpen = await passage.isOpen(host);
    const isOwn = isLoopbackName(host.name) && !(isOpen && passage.mayMeanMachine(host));
    const socket = isOwn && (await inside.connect(host.name, host.port).catch(() => {}));
    if (socket) return { host, line: { socket } };
    if (!isOpen) throw passage.refuse(host);
    return { host, passage, line: await passage.connect(host, use) };
  }

  return createServer((asked, response) => {
    const [, scheme, authority = "", path = ""] = /^(https?):\/\/([^/?#]*)(.*)$/i.exec(asked.url ?? "") ?? [];
    // Some clients leave TLS to the proxy instead of asking for a tunnel.
    const isTls = scheme?.toLowerCase() === "https";
    const fail = (error: unknown): void => {
      answerInWords(response, statusOf(error), describeError(error), OWN_ANSWER);
    };
    reach(asked.socket, authority, isTls ? 443 : 80, isTls ? "tunnel" : "http")
      .then(({ host, line }) => {
        const own = isTls ? { socket: overTls(line.socket, host.name) } : line;
        return forward(asked, response, own, { authority, path: path.replace(/^\/?/, "/") });
      })
      .catch(fail);
  }).on("connect", (asked: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on("error", () => {}).unshift(head);
    reach(asked.socket, asked.url ?? "", 443, "tunnel")
      .then((target) => tunnel(client, target))
      .catch((error: unknown) => {
        answerInWords(client.resume(), statusOf(error), describeError(error), OWN_ANSWER);
      });
  });
}

function statusOf(error: unknown): number {
  return { invalid_arguments: 400, address_refused: 403 }[errorCode(error) ?? ""] ?? 502;
}

/** The `Host` is that of the address which was judged, whatever the client wrote. */
function forward(
  asked: IncomingMessage,
  response: ServerResponse,
  { socket, viaProxy }: Line,
  { authority, path }: { authority: string; path: string },
): Promise<void> {
  const headers = { ...endToEnd(asked.headers), ...viaProxy?.headers, host: authority };
  return relay(asked, response, {
    socket,
    path: (viaProxy?.origin ?? "") + path,
    headers,
    rewrite: endToEnd,
  });
}

/** A server may speak first. What the client says waits until its greeting has been judged. */
async function tunnel(client: Duplex, { host, line: { socket }, passage }: Target): Promise<void> {
  for (const end of [client, socket]) end.allowHalfOpen = true;
  endTogether(client, socket);
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  socket.pipe(client);
  const problem = passage && problemOf(await readGreeting(client), host);
  if (!problem) return void client.pipe(socket);
  if (!client.destroyed && client.readableLength > 0)
    passage.refuse(host, `A connection to ${formatHost(host)} was cut, because ${problem}.`);
  for (const end of [client, socket]) end.destroy();
}

/** One address often serves many sites, and the name in the TLS greeting chooses among them. */
function problemOf({ isTls, serverName }: Greeting, { name, port }: Required<Host>): string | undefined {
  if (!isTls) return port === 443 ? "it didn't use TLS" : undefined;
  const needsNone = isIP(withoutBrackets(name)) || !name.includes(".");
  if (serverName === undefined) return needsNone ? undefined : "its TLS greeting named no server";
  const other = parseHost(serverName)?.name;
  return other === name ? undefined : `its TLS greeting named ${other ?? "another server"}`;
}

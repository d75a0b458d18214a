import { once } from "node:events";
import { request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type TLSSocket } from "node:tls";
import { type Host, hostOfUrl, isLoopbackName } from "@/lib/protocol/hosts";
import { withBrackets, withoutBrackets, withPermittedAddress } from "../web/addresses";

/** The settings that say how this server reaches other machines. */
export interface WayOut {
  /** The `host:port` that may be reached though they aren't public. */
  WEFT_FETCH_ALLOW: string[];
  HTTP_PROXY?: string;
  HTTPS_PROXY?: string;
  NO_PROXY?: string;
}

/** A connection on the way to a host. */
export interface Line {
  socket: Socket;
  /** The socket leads to the server's own proxy, so a request has to begin its path with `origin`. */
  viaProxy?: { origin: string; headers: Record<string, string> };
}

/** For plain `http`, since many proxies allow a tunnel to port 443 only. */
export type Use = "tunnel" | "http";

/** Connects to a permitted address of the host, through the server's own proxy if there is one. */
export function dial(host: Required<Host>, use: Use, way: WayOut, signal: AbortSignal): Promise<Line> {
  const proxy = proxyFor(host, use, way);
  return withPermittedAddress(host, way.WEFT_FETCH_ALLOW, signal, async (address) => {
    if (!proxy) return { socket: await connectTo(address, host.port, signal) };
    const { name, port } = hostOfUrl(proxy);
    const plain = await connectTo(withoutBrackets(name), port, signal);
    const socket = proxy.protocol === "https:" ? overTls(plain, name) : plain;
    const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64");
    const headers: Record<string, string> = proxy.username ? { "proxy-authorization": `Basic ${login}` } : {};
    const target = `${withBrackets(address)}:${host.port}`;
    if (use === "http") return { socket, viaProxy: { origin: `http://${target}`, headers } };
    return { socket: await tunnel(socket, target, headers, signal) };
  });
}

export async function connectTo(host: string, port: number, signal?: AbortSignal): Promise<Socket> {
  const socket = connect({ host, port, noDelay: true });
  await once(socket, "connect", { signal }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
  return socket;
}

export function overTls(socket: Socket, name: string): TLSSocket {
  const host = withoutBrackets(name);
  return connectTls({ socket, host, servername: isIP(host) ? undefined : host });
}

async function tunnel(
  socket: Socket,
  target: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<Socket> {
  const asking = request({
    method: "CONNECT",
    path: target,
    headers: { ...headers, host: target },
    createConnection: () => socket,
  });
  try {
    const [{ statusCode }, , head] = await once(asking.on("error", () => {}).end(), "connect", { signal });
    if (statusCode !== 200) throw new Error(`The server's own proxy answered with the status ${statusCode}.`);
    socket.unshift(head);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function proxyFor(
  { name, port }: Required<Host>,
  use: Use,
  { HTTP_PROXY, HTTPS_PROXY, NO_PROXY = "" }: WayOut,
): URL | undefined {
  const isExempt = (entry: string): boolean =>
    entry === "*" ||
    [`.${name}`, `.${name}:${port}`].some((own) => own.endsWith(`.${entry.replace(/^\*?\./, "")}`));
  if (
    isLoopbackName(name) ||
    NO_PROXY.toLowerCase()
      .split(/[\s,]+/)
      .some(isExempt)
  )
    return undefined;
  return URL.parse((use === "tunnel" && HTTPS_PROXY) || HTTP_PROXY || "") ?? undefined;
}

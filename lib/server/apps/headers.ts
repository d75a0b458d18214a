import type { IncomingHttpHeaders } from "node:http";
import { endToEnd } from "@/lib/common/http-relay";
import { isLoopbackName, parseHost } from "@/lib/protocol/hosts";

/** One app, as a browser reaches it. */
export interface AppPlace {
  origin: string;
  port: number;
  /** The exact hosts that its pages may load from and send to. */
  hosts: string[];
  isWeftsCookie(cookie: string): boolean;
  isWeftsToken(token: string): boolean;
}

const OF_PROXIES = /^(forwarded|x-forwarded-.*|x-real-ip|x-weft-relayed)$/;
/** These would keep the app out of the frame, report to other hosts, or act on a whole domain. */
const NOT_FROM_APPS =
  /^(x-frame-options|content-security-policy-report-only|report-to|reporting-endpoints|nel|refresh|clear-site-data|strict-transport-security|alt-svc|x-accel-.*)$/;

/** The app is made to think that it is asked at `localhost`, which is what development servers insist on. */
export function headersToApp(
  given: IncomingHttpHeaders,
  { origin, port, isWeftsCookie, isWeftsToken }: AppPlace,
): IncomingHttpHeaders {
  const asLocal = (address: string | undefined): string | undefined =>
    `${address}/`.startsWith(`${origin}/`)
      ? `http://localhost:${port}${address?.slice(origin.length)}`
      : address;
  const token = /^Bearer\s+(.+)$/i.exec(given.authorization ?? "")?.[1];
  const headers = {
    ...endToEnd(given),
    host: `localhost:${port}`,
    origin: asLocal(given.origin),
    referer: asLocal(given.referer),
    cookie:
      given.cookie
        ?.split(/; */)
        .filter((cookie) => !isWeftsCookie(cookie))
        .join("; ") || undefined,
    authorization: token && isWeftsToken(token) ? undefined : given.authorization,
  };
  return Object.fromEntries(
    Object.entries(headers).filter(([name, value]) => value !== undefined && !OF_PROXIES.test(name)),
  );
}

export function headersFromApp(given: IncomingHttpHeaders, app: AppPlace): IncomingHttpHeaders {
  const kept = Object.entries(endToEnd(given)).filter(([name]) => !NOT_FROM_APPS.test(name));
  const own = String(given["content-security-policy"] ?? "")
    .replace(/(frame-ancestors|report-uri|report-to)\b[^;,]*;?/gi, "")
    .trim();
  const { location, "set-cookie": cookies } = given;
  return {
    ...Object.fromEntries(kept),
    ...(location && { location: asPublic(location, app) }),
    ...(cookies && {
      "set-cookie": cookies
        .filter((cookie) => !app.isWeftsCookie(cookie))
        .map((cookie) => forFrame(cookie, app)),
    }),
    "content-security-policy": [policyOf(app), ...(own ? [own] : [])].join(", "),
    // Where a browser knows this, it also closes what a CSP leaves open: WebRTC, name lookups and going to another site.
    "connection-allowlist": `(response-origin${app.hosts.map((host) => ` "*://${host.replace(/[:](?=.*\])/g, "\\\\:")}"`).join("")});webrtc=block`,
    "x-dns-prefetch-control": "off",
    "referrer-policy": "same-origin",
    "x-robots-tag": "noindex",
    "x-accel-buffering": "no",
  };
}

function policyOf({ origin, hosts }: AppPlace): string {
  // A policy has no spelling for an IPv6 address.
  const named = hosts.filter((host) => !host.startsWith("[") && parseHost(host));
  const web = named.flatMap((host) => [`https://${host}`, `http://${host}`]);
  const sockets = [origin, ...web].map((address) => address.replace("http", "ws"));
  return [
    ["default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:", ...web, ...sockets].join(" "),
    ["form-action 'self'", ...web].join(" "),
    "object-src 'none'",
  ].join("; ");
}

function asPublic(location: string, { origin, port }: AppPlace): string {
  const url = URL.parse(location);
  const isOwn = url && isLoopbackName(url.hostname) && Number(url.port) === port;
  return isOwn ? origin + url.pathname + url.search + url.hash : location;
}

/** A cookie stays with the app's own host. In a frame of another site, a browser keeps only a partitioned one. */
function forFrame(cookie: string, { origin }: AppPlace): string {
  const own = cookie.replace(/;\s*domain\b[^;]*/gi, "");
  const isSecure = /^https:|\.localhost(:\d+)?$/.test(origin);
  return isSecure
    ? `${own.replace(/;\s*(samesite|secure|partitioned)\b[^;]*/gi, "")}; SameSite=None; Secure; Partitioned`
    : own;
}

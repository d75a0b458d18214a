import { Agent, type Dispatcher, request } from "undici";
import { parseJson } from "@/lib/protocol/json";
import { routeUrl } from "./base-url";
import type { Endpoint } from "./wire";

const dispatcher = new Agent();

/** Sends a GET, or a POST if there is a body. It follows no redirect, so a key goes to one address. */
export function send(
  endpoint: Endpoint,
  path: string,
  signal: AbortSignal,
  body?: unknown,
): Promise<Dispatcher.ResponseData> {
  return request(routeUrl(endpoint.base_url, path), {
    dispatcher,
    signal,
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", "user-agent": "weft", ...authHeaders(endpoint) },
    // Providers reject lone surrogates, which tools and people can produce.
    body: body
      ? JSON.stringify(body, (_key, value) => (typeof value === "string" ? value.toWellFormed() : value))
      : undefined,
    headersTimeout: endpoint.idleMs,
    bodyTimeout: endpoint.idleMs,
  });
}

function authHeaders({ api, api_key }: Endpoint): Record<string, string> {
  if (api === "anthropic")
    return { "anthropic-version": "2023-06-01", ...(api_key && { "x-api-key": api_key }) };
  return api_key ? { authorization: `Bearer ${api_key}` } : {};
}

/** The start of a body: parsed if it is JSON, and as text otherwise. */
export async function readBody({ body }: Dispatcher.ResponseData, maxBytes: number): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  const text = Buffer.concat(chunks).toString();
  return parseJson(text) ?? text;
}

import { invalid } from "@/lib/protocol/errors";
import type { Api } from "@/lib/protocol/resources";
import { presetFor } from "./presets";

const ROUTE_SUFFIX = /\/(chat\/completions|completions|responses|messages|models)$/;
const LOCAL_HOST = /^(localhost\b|\[|\d+\.\d+\.\d+\.\d+|[^./]+(:|\/|$)|[^/]+\.(local|internal|lan)\b)/i;

/** Turns an address as people type or paste it into what the maker's SDK takes. */
export function normaliseBaseUrl(typed: string, api: Api): string {
  const text = typed.replace(/^[\s\u200b"'<“”]+|[\s\u200b"'>“”]+$/g, "");
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(text);
  const url = /\s/.test(text)
    ? null
    : URL.parse(hasScheme ? text : `${LOCAL_HOST.test(text) ? "http" : "https"}://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw invalid("The base URL must be an http:// or https:// address, such as http://localhost:11434/v1.");
  }
  if (url.username || url.password)
    throw invalid("The base URL holds a user name or password. Give the key as the API key.");
  if (url.search)
    throw invalid("The base URL holds a query (the part from ?), which Weft can't send. Leave it out.");

  const path = url.pathname.replace(/\/+/g, "/").replace(/\/$/, "");
  const base = path.replace(ROUTE_SUFFIX, "");
  if (api === "anthropic") return url.origin + base.replace(/\/v1$/, "");
  const preset = presetFor(null, url.origin);
  if (preset?.id === "azure" && "/openai/v1".startsWith(base)) return `${url.origin}/openai/v1`;
  if (preset?.api !== "anthropic" && preset?.base_url.startsWith(url.origin + base)) return preset.base_url;
  // A bare host almost always means /v1, so an API at the very root keeps the route that says so.
  return url.origin + (base || path || "/v1");
}

export function routeUrl(baseUrl: string, route: string): string {
  const { origin, pathname } = new URL(baseUrl);
  return origin + pathname.replace(/\/$/, "").replace(ROUTE_SUFFIX, "") + route;
}

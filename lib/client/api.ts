import { Refused } from "@/lib/protocol/errors";
import { bindingHeaders } from "./binding";

/** Calls Weft's API. A failure is a `Refused` whose message can be shown as it is. */
export async function api<T = undefined>(method: string, path: string, body?: unknown): Promise<T> {
  const response = await send(method, path, body);
  return response.status === 204 ? (undefined as T) : response.json();
}

export async function send(method: string, path: string, body?: unknown): Promise<Response> {
  const headers = { ...bindingHeaders(), ...(body !== undefined && { "content-type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Refused(0, "unreachable", "The server can't be reached.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Refused(
    response.status,
    error?.code ?? "error",
    error?.message ?? `The server answered ${response.status}.`,
  );
}

/** Builds a URL in which every value stays one path segment or one query value. */
export function url(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(
    { raw: parts },
    ...values.map((value) => encodeURIComponent(String(value).toWellFormed())),
  );
}

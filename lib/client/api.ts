import { Refused } from "@/lib/protocol/errors";
import type * as operations from "@/lib/server/api/operations";
import { bindingHeaders } from "./binding";

// Paths, queries, bodies and replies are inferred from the server's operations, so a call that no longer fits doesn't compile.

type Signature = NonNullable<(typeof operations)[keyof typeof operations]["signature"]>;
type Method = Signature["method"];
type PathOf<M extends Method> = Extract<Signature, { method: M }>["path"];
type Of<M extends Method, P> = Extract<Signature, { method: M; path: P }>;

type Params<P> = P extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name, string> & Params<Rest>
  : unknown;
/** A part that may be empty may be left out. */
type Part<Name extends string, T> = undefined extends T
  ? { [K in Name]?: T }
  : Record<never, never> extends T
    ? { [K in Name]?: T }
    : { [K in Name]: T };
type Input<M extends Method, P> = Params<P> &
  Part<"query", Of<M, P>["query"]> &
  Part<"body", Of<M, P>["body"]> & { signal?: AbortSignal };
type Arguments<T> = Record<never, never> extends T ? [input?: T] : [input: T];

declare const reply: unique symbol;
/** A URL that knows what a GET of it gives. */
export type Address<Reply> = string & { [reply]: Reply };

/** Calls Weft's API. A failure is a `Refused` whose message can be shown as it is. */
export async function api<M extends Method, P extends PathOf<M>>(
  method: M,
  path: P,
  ...[input]: Arguments<Input<M, P>>
): Promise<Of<M, P>["reply"]> {
  const response = await send(method, fill(path, input), Object(input).body, Object(input).signal);
  return JSON.parse((await response.text()) || "null") ?? undefined;
}

/** For what is read later, or by a link. */
export function address<P extends PathOf<"GET">>(
  path: P,
  ...[input]: Arguments<Input<"GET", P>>
): Address<Of<"GET", P>["reply"]> {
  return fill(path, input) as Address<Of<"GET", P>["reply"]>;
}

export async function read<Reply>(from: Address<Reply>): Promise<Reply> {
  return (await send("GET", from)).json();
}

/** How many requests that may change something this page has sent. */
export let writesSent = 0;

export async function send(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  if (method !== "GET") writesSent++;
  const headers = { ...bindingHeaders(), ...(body !== undefined && { "content-type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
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

/** Every value stays one path segment or one query value. */
function fill(path: string, input: unknown): string {
  const { query = {}, ...params } = Object(input);
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encoded(value)}`,
  );
  return (
    path.replace(/\{(\w+)\}/g, (_, name) => encoded(params[name])) +
    (pairs.length > 0 ? `?${pairs.join("&")}` : "")
  );
}

export function encoded(value: unknown): string {
  return encodeURIComponent(String(value).toWellFormed());
}

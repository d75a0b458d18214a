import { type IncomingMessage, request } from "node:http";
import { createParser } from "eventsource-parser";
import { deferred } from "@/lib/common/deferred";
import type { SharedEvent, StreamItem } from "@/lib/protocol/events";
import { isMessage } from "@/lib/protocol/messages";
import type { SessionDetail } from "@/lib/protocol/resources";
import { TOKEN } from "@/lib/testing/server";
import type { Order } from "./provider";

const HEADERS = { authorization: `Bearer ${TOKEN}` };

/** Sends an order, and resolves when its reply has been read to the end. */
export type Ask = (order: Order | string, onText?: (text: string) => void) => Promise<void>;

export async function call<T>(base: string, method: string, path: string, body?: object): Promise<T> {
  const response = await fetch(base + path, { method, headers: HEADERS, body: body && JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
  return JSON.parse(text || "null");
}

function events(
  url: string,
  body: object | undefined,
  onData: (data: string) => void,
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const parser = createParser({ onEvent: ({ data }) => onData(data) });
    request(url, { method: body ? "POST" : "GET", headers: HEADERS, agent: false }, (response) =>
      resolve(
        response
          .setEncoding("utf8")
          .on("data", (text) => parser.feed(text))
          .on("error", () => {}),
      ),
    )
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

export function throughRelay(url: string): Ask {
  return async (order, onText) => {
    const done = deferred();
    await events(url, { tools: [], messages: [{ role: "user", content: JSON.stringify(order) }] }, (data) => {
      if (data === "[DONE]") done.resolve();
      else onText?.(JSON.parse(data).choices[0].delta.content ?? "");
    });
    await done.promise;
  };
}

export interface Watched {
  id: string;
  ask: Ask;
  /** Resolves at the next item that passes the test. */
  next(test: (item: StreamItem) => boolean): Promise<void>;
  close(): void;
}

export const isIdle = (item: StreamItem): boolean => item.type === "task_state" && item.state === "idle";

export function send(base: string, id: string, order: Order | string, more: object = {}): Promise<unknown> {
  const text = typeof order === "string" ? order : JSON.stringify(order);
  return call(base, "POST", `/api/sessions/${id}/tasks`, { input: [{ type: "text", text }], ...more });
}

export async function newChat(base: string, settings: object = {}): Promise<string> {
  return (await call<SessionDetail>(base, "POST", "/api/sessions", { title: "Benchmark", ...settings }))
    .session.id;
}

export async function watch(base: string, id: string): Promise<Watched> {
  const listeners = new Set<(item: StreamItem) => void>();
  const next: Watched["next"] = (test) =>
    new Promise((resolve) => {
      const listener = (item: StreamItem): unknown => test(item) && listeners.delete(listener) && resolve();
      listeners.add(listener);
    });
  const opened = next((item) => item.type === "task_state");
  const response = await events(`${base}/api/events?watch=${id}`, undefined, (data) => {
    const event: SharedEvent = JSON.parse(data);
    if (event.type === "item") for (const listener of listeners) listener(event.item);
  });
  await opened;
  const ask: Ask = async (order, onText) => {
    const ended = next((item) => {
      if (isMessage(item) && item.payload.type === "partial_text") onText?.(item.payload.text);
      return isIdle(item);
    });
    await send(base, id, order);
    await ended;
  };
  return { id, ask, next, close: () => response.destroy() };
}

/** A task with one command, which must succeed. */
export async function runCommand(chat: Watched, cmd: string, more: object = {}): Promise<void> {
  let outcome = "";
  void chat.next((item) => {
    if (isMessage(item) && item.payload.type === "tool_call_output") outcome = item.payload.code ?? "ran";
    return outcome !== "";
  });
  await chat.ask({ once: { name: "exec_command", input: { cmd, ...more } } });
  if (outcome !== "ran") throw new Error(`The command didn't run: ${outcome}`);
}

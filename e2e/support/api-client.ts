import { expect } from "@playwright/test";
import { createParser } from "eventsource-parser";
import { TOKEN } from "@/lib/testing/server";
import { checkOrder } from "@/lib/trace/order-checker";

export const AUTH = { authorization: `Bearer ${TOKEN}` };
export const poll = (read) => expect.poll(read, { intervals: [15, 25, 40, 60], timeout: 30_000 });
export const payloads = (messages, type) =>
  messages.map(({ payload }) => payload).filter((payload) => payload.type === type);

export class Api {
  constructor(
    readonly url: string,
    readonly auth: Record<string, string> = AUTH,
  ) {}

  /** The same person, on another instance. */
  at = (server) => new Api(server.url, this.auth);

  /** A body that is a string goes as it is. */
  async call(method, path, body = undefined, headers = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { ...this.auth, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      json: /^application\/json/.test(response.headers.get("content-type")) ? JSON.parse(text) : undefined,
    };
  }

  async ok(method, path, body = undefined) {
    const reply = await this.call(method, path, body);
    expect(reply.status, reply.text).toBeLessThan(300);
    return reply.json ?? reply.text;
  }

  async chat(settings = {}) {
    const { session } = await this.ok("POST", "/api/sessions", settings);
    return new ChatApi(this, session.id, session.workspace);
  }

  /** The events of `/api/events`, as they come. */
  async watchShared(list = "") {
    const closer = new AbortController();
    const watcher = { events: [], ended: false, close: () => closer.abort() };
    const { body } = await fetch(`${this.url}/api/events?watch=${list}`, {
      headers: this.auth,
      signal: closer.signal,
    });
    const parser = createParser({ onEvent: ({ data }) => watcher.events.push(JSON.parse(data)) });
    body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
      .catch(() => {})
      .then(() => (watcher.ended = true));
    return watcher;
  }
}

export class ChatApi {
  constructor(
    readonly api: Api,
    readonly id: string,
    readonly workspace = "",
  ) {}

  get path() {
    return `/api/sessions/${this.id}`;
  }

  call = (method, rest, body = undefined) => this.api.call(method, this.path + rest, body);
  ok = (method, rest, body = undefined) => this.api.ok(method, this.path + rest, body);
  send = (text, more = {}) => this.ok("POST", "/tasks", { input: [{ type: "text", text }], ...more });
  history = () => this.ok("GET", "/messages");
  through = (api) => new ChatApi(api, this.id, this.workspace);

  /** Waits for the task to end, and checks the order of all that is stored. */
  async idle() {
    await poll(async () => (await this.ok("GET", "")).session.state).toBe("idle");
    const { messages } = await this.history();
    expect(checkOrder(messages)).toEqual([]);
    return messages;
  }

  async run(text) {
    await this.send(text);
    return this.idle();
  }

  async pending() {
    await poll(async () => (await this.history()).approvals.length).toBeGreaterThan(0);
    return (await this.history()).approvals[0].tool_call.payload.tool_call_id;
  }

  async approve() {
    return this.ok("POST", `/approvals/${await this.pending()}`, { decision: "allow" });
  }

  /** Follows the stream. With `resumes`, it reconnects from its last id as a browser would. */
  async watch({ lastEventId = undefined, resumes = false } = {}) {
    const closer = new AbortController();
    const watcher = {
      events: [],
      raw: "",
      ended: false,
      close: () => closer.abort(),
      messages: () => watcher.events.filter(({ event }) => !event).map(({ data }) => data),
      ids: () => watcher.events.flatMap(({ id }) => id ?? []),
      until: (text) => poll(() => watcher.raw).toContain(text),
    };
    const read = async () => {
      const last = watcher.ids().at(-1) ?? lastEventId;
      const response = await fetch(`${this.api.url}${this.path}/stream`, {
        headers: { ...this.api.auth, ...(last !== undefined && { "last-event-id": last }) },
        signal: closer.signal,
      });
      watcher.headers = response.headers;
      const parser = createParser({
        onEvent: ({ id, event, data }) =>
          watcher.events.push({ id: id && Number(id), event, data: JSON.parse(data) }),
      });
      for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
        watcher.raw += text;
        parser.feed(text);
      }
    };
    void (async () => {
      do await read().catch(() => {});
      while (
        resumes &&
        !closer.signal.aborted &&
        (await new Promise((again) => setTimeout(again, 100, true).unref()))
      );
      watcher.ended = true;
    })();
    await watcher.until("task_state");
    return watcher;
  }
}

import { afterEach, beforeEach, expect, test } from "vitest";
import { never } from "@/lib/testing/engine-rig";
import { freePort } from "@/lib/testing/machine";
import { startProvider } from "@/lib/testing/mock-provider";
import { endpointOf } from "@/lib/testing/wire";
import { userItem } from "@/lib/trace/context";
import { normaliseBaseUrl, routeUrl } from "./base-url";
import { sortError } from "./faults";
import { streamFrom } from "./stream";

let provider: Awaited<ReturnType<typeof startProvider>>;
beforeEach(async () => {
  provider = await startProvider();
});
afterEach(() => provider.close());

async function lastEvent(options = {}, context = [userItem("prompt", "Go \ud83d")]) {
  const request = {
    model: { model_id: "m" },
    system_prompt: "",
    tools: [{}],
    context,
    info: {},
    images: new Map([["pic", "AAAA"]]),
  };
  const events = [];
  for await (const event of streamFrom(
    endpointOf("openai-chat", { base_url: provider.url, ...options }),
    request,
    new AbortController().signal,
  ))
    events.push(event);
  return events.at(-1);
}

test.each([
  [401, { error: { message: "Nope" } }, "permanent", "Maker rejected the key: open Settings"],
  [400, [{ error: { message: "API key not valid" } }], "permanent", "rejected the key"],
  [429, { error: { code: "insufficient_quota" } }, "permanent", "no credit"],
  [429, { error: { message: "Rate limit: reduce the length" } }, "timeout", "Rate limit"],
  [529, { error: { type: "overloaded_error" } }, "timeout", "overloaded_error"],
  [502, "<html>Bad gateway</html>", "timeout", "status 502"],
  [500, { error: { message: "tools need --jinja: requires --jinja flag" } }, "permanent", "can't call tools"],
  [400, { message: "This model's maximum context length is 8 tokens" }, "overflow", "maximum context"],
  [422, { detail: [{ msg: "Extra inputs" }] }, "permanent", "Extra inputs"],
  [404, { error: "model 'x' not found" }, "permanent", "doesn't know this model"],
  [404, "", "permanent", "check the base URL"],
  [undefined, { error: { message: "Something new" } }, "timeout", "Something new"],
])("%s %j is %s", (status, body, kind, advice) => {
  expect(sortError({ status, body }, endpointOf("openai-chat"))).toMatchObject({
    kind,
    message: expect.stringContaining(advice),
  });
});

test.each([
  [{ "retry-after": "3" }, {}, 3000],
  [{ "retry-after-ms": "250", "retry-after": "3" }, {}, 250],
  [{}, { error: { details: [{ retryDelay: "48s" }] } }, 48_000],
  [{ "retry-after": "soon" }, {}, undefined],
])("the delay in %j %j is honoured", (headers, body, ms) => {
  expect(sortError({ status: 429, headers, body }, endpointOf("openai-chat")).retryAfterMs).toBe(ms);
});

test("silence, a lost connection and a closed port are timeouts", async () => {
  provider.script(
    "Go",
    ["Hi", never()],
    [(response) => response.write("data: {", () => response.destroy()), never()],
  );
  expect((await lastEvent({ idleMs: 50 })).fault).toEqual({
    kind: "timeout",
    message: "Maker was silent for 0.05 s.",
  });
  expect((await lastEvent()).fault).toMatchObject({
    kind: "timeout",
    message: expect.stringContaining("was lost"),
  });
  expect((await lastEvent({ base_url: `http://127.0.0.1:${await freePort()}` })).fault.message).toContain(
    "can't be reached",
  );
});

test("a key follows no redirect and is never quoted", async () => {
  const elsewhere = await startProvider();
  provider.script(
    "Go",
    [{ status: 307, headers: { location: `${elsewhere.url}/chat/completions` } }],
    [{ status: 401, message: "Bad key sk-secret" }],
  );
  expect((await lastEvent({ api_key: "sk-secret" })).fault.message).toContain("redirects");
  expect((await lastEvent({ api_key: "sk-secret" })).fault.message).toMatch(/Bad key \[key\]$/);
  expect([provider.requests[0].headers.authorization, elsewhere.requests]).toEqual(["Bearer sk-secret", []]);
  elsewhere.close();
});

test("a server that rejects stream_options is asked again without, and gets no lone surrogate", async () => {
  provider.script("Go", [{ status: 400, message: "Unknown field stream_options" }], ["Hi"]);
  expect((await lastEvent()).type).toBe("finish");
  expect(provider.requests.map((request) => "stream_options" in request)).toEqual([true, false]);
  expect(provider.requests[0].messages[0].content).toBe("Go \ufffd");
});

test("a rejected image gets a clear message, and doesn't block the chat afterwards", async () => {
  const image = {
    role: "user",
    source: "prompt",
    content: { type: "attachment", attachment_id: "pic", name: "a.png", mime_type: "image/png" },
  };
  const rejection = [{ status: 400, message: "unknown variant image_url" }];
  provider.script("Go", rejection, rejection, ["Hi"], [{ status: 503, message: "The vision model is busy" }]);
  expect((await lastEvent({}, [image, userItem("prompt", "Go")])).fault.message).toContain(
    "m didn't accept the image",
  );
  expect(provider.requests[0].messages[0].content[0].image_url.url).toBe("data:image/png;base64,AAAA");
  expect((await lastEvent({}, [image, userItem("turn_aborted", "…"), userItem("prompt", "Go")])).type).toBe(
    "finish",
  );
  expect((await lastEvent({}, [image, userItem("prompt", "Go")])).fault.kind).toBe("timeout");
});

test.each([
  [" http://localhost:11434/ ", "openai-chat", "http://localhost:11434/v1"],
  ["localhost:11434/v1/chat/completions", "openai-chat", "http://localhost:11434/v1"],
  ["http://box:8080/chat/completions", "openai-chat", "http://box:8080/chat/completions"],
  ['"https://llm.example/api/v4//"', "openai-responses", "https://llm.example/api/v4"],
  ["api.groq.com", "openai-chat", "https://api.groq.com/openai/v1"],
  ["https://api.anthropic.com/v1/messages", "anthropic", "https://api.anthropic.com"],
])("the base URL %j is understood", (typed, api, meant) => {
  expect(normaliseBaseUrl(typed, api)).toBe(meant);
  expect(normaliseBaseUrl(meant, api)).toBe(meant);
});

test.each([
  ["ftp://example.com", "http://"],
  ["not a url", "http://"],
  ["https://me:key@example.com", "password"],
  ["https://example.com/v1?key=1", "query"],
])("the base URL %j is refused with its cause", (typed, cause) => {
  expect(() => normaliseBaseUrl(typed, "openai-chat")).toThrow(cause);
});

test("an API at a host's root is asked there", () => {
  expect(routeUrl(normaliseBaseUrl("box:8080/chat/completions", "openai-chat"), "/models")).toBe(
    "http://box:8080/models",
  );
});

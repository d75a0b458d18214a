import { getGlobalDispatcher, MockAgent, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { chatIn } from "@/lib/testing/chats";
import { site } from "@/lib/testing/hosts";
import { call } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";
import { searchThrough } from "./own-search";
import { searchWith } from "./services";

const { signal } = new AbortController();
const QUERY = "a&b ü";
const PAGE = { title: "Title", url: "https://example.com/a" };
const FOUND = [{ ...PAGE, excerpt: "Words" }];

/** These services have fixed addresses, so a dispatcher that connects nowhere answers for them. */
function answerFor(origin, status, body) {
  const [before, agent, requests] = [getGlobalDispatcher(), new MockAgent(), []];
  agent.disableNetConnect();
  agent
    .get(origin)
    .intercept({ path: /./, method: /./ })
    .reply(status, (request) => requests.push(request) && body);
  setGlobalDispatcher(agent);
  onTestFinished(() => setGlobalDispatcher(before));
  return requests;
}

test.each([
  [
    "brave",
    "https://api.search.brave.com/res/v1/web/search",
    { "x-subscription-token": "key" },
    { web: { results: [{ ...PAGE, description: "Words" }] } },
  ],
  [
    "tavily",
    "https://api.tavily.com/search",
    { authorization: "Bearer key" },
    { results: [{ ...PAGE, content: "Words" }] },
  ],
  ["exa", "https://api.exa.ai/search", { "x-api-key": "key" }, { results: [{ ...PAGE, text: "Words" }] }],
])("%s gets the query and the key at %s", async (name, address, headers, answer) => {
  const { origin, pathname } = new URL(address);
  const requests = answerFor(origin, 200, answer);
  expect(await searchWith(name, "key", QUERY, signal)).toEqual(FOUND);
  const [{ path, body, ...request }] = requests;
  const url = new URL(path, origin);
  expect([url.pathname, url.searchParams.get("q") ?? JSON.parse(body).query]).toEqual([pathname, QUERY]);
  expect(request.headers).toMatchObject(headers);
});

test("a refusal names its status and never the key", async () => {
  answerFor("https://api.exa.ai", 401, { error: "Bad key hush" });
  await expect(searchWith("exa", "hush", QUERY, signal)).rejects.toThrow(
    'Exa answered with the status 401: {"error":"Bad key …"}',
  );
});

test.each([
  [
    "anthropic",
    "web_search_20250305",
    [
      { type: "web_search_tool_result", content: [PAGE] },
      { type: "text", citations: [{ ...PAGE, cited_text: "Words" }] },
    ],
  ],
  [
    "openai-responses",
    "web_search",
    [
      { type: "web_search_call" },
      { content: [{ text: "Found:\nWords (link)", annotations: [{ ...PAGE, start_index: 13 }] }] },
    ],
  ],
])("the own search of %s is a request with its tool %s", async (api, type, items) => {
  const answer = { usage: { input_tokens: 5, output_tokens: 2 }, content: items, output: items };
  const { port, requests } = await site((_, response) => response.end(JSON.stringify(answer)));
  const endpoint = { api, label: "Provider", base_url: `http://127.0.0.1:${port}`, headers: {}, quirks: {} };
  expect(await searchThrough(endpoint, "m", QUERY, signal)).toEqual({ input: 5, output: 2, results: FOUND });
  expect(JSON.parse(requests[0].body).tools).toMatchObject([{ type }]);
});

test("web_search is offered only with a service, and asks before the query leaves, even in Auto", async () => {
  const { port, requests } = await site((_, response) =>
    response.end(JSON.stringify({ results: [{ ...PAGE, content: "Two\nlines" }] })),
  );
  const without = await bootWithProvider();
  await (await chatIn(without, {})).run();
  expect(JSON.stringify(without.provider.requests[0].tools)).not.toContain("web_search");

  const running = await bootWithProvider({ WEFT_SEARXNG_URL: `http://127.0.0.1:${port}/` });
  const chat = await chatIn(running, { approval_mode: "auto" });
  await chat.start([call("web_search", { query: QUERY })]);
  const { tool_call } = await chat.pending();
  expect(requests).toEqual([]);
  await asOperator(running.weft).answer(chat.id, tool_call.payload.tool_call_id, { decision: "allow" });
  await chat.idle();
  expect([requests[0].url, (await chat.outputs())[0].output]).toEqual([
    "/search?q=a%26b+%C3%BC&format=json",
    "Title\nhttps://example.com/a\nTwo lines",
  ]);
});

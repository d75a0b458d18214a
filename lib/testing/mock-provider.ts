import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listenOnLoopback } from "./machine";
import { complaintsAbout } from "./strict-provider";

/** Something for a script to wait at until the test opens it. */
export function gate() {
  let open: () => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return Object.assign(opened, { open });
}

export const call = (name, input) => ({ call: name, input });
export const COMPACTION = "Summarise the conversation";

/**
 * A scripted `openai-chat` server. A script belongs to the requests whose newest known user text
 * holds its key, and gives each the next of its replies. A reply is a list of moves: a string is
 * text, a promise is waited for, and a function is given the response and the request.
 */
export async function startProvider() {
  const scripts = new Map();
  const provider = {
    requests: [],
    titleRequests: [],
    complaints: [],
    title: "",
    script(key, ...replies) {
      scripts.set(key, replies);
      return key;
    },
    requestsWith: (key) => provider.requests.filter((request) => request.key === key),
    close: () => server.close().closeAllConnections(),
  };

  const server = createServer(async (request, response) => {
    if (request.method === "GET")
      return response.end(
        JSON.stringify({ data: [{ id: "mock", context_length: 64_000 }, { id: "other" }] }),
      );
    const body = await json(request);
    provider.complaints.push(...complaintsAbout("openai-chat", body));
    if (!body.tools) {
      provider.titleRequests.push(body);
      return play([provider.title], response, body);
    }
    const said = JSON.stringify(body.messages.filter(({ role }) => role === "user"));
    const [key] = [...scripts.keys()]
      .filter((known) => said.includes(known))
      .sort((a, b) => said.lastIndexOf(b) - said.lastIndexOf(a));
    provider.requests.push({ key, headers: request.headers, ...body });
    await play(scripts.get(key)?.shift() ?? ["No script."], response, body);
  });
  provider.url = `http://127.0.0.1:${await listenOnLoopback(server)}/v1`;
  return provider;
}

async function play(moves, response, body) {
  const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const delta = (fields) => send({ choices: [{ delta: fields }] });
  let calls = 0;
  let ending = {};
  for (const move of moves) {
    if (typeof move === "string") delta({ content: move });
    else if (move instanceof Promise) await move;
    else if (typeof move === "function") await move(response, body);
    else if (move.status)
      response.writeHead(move.status, move.headers).end(JSON.stringify({ error: { message: move.message } }));
    else if (move.think) delta({ reasoning_content: move.think });
    else if (move.call) {
      const input = typeof move.input === "string" ? move.input : JSON.stringify(move.input);
      delta({
        tool_calls: [{ index: calls, id: `id_${calls++}`, function: { name: move.call, arguments: input } }],
      });
    } else ending = move;
    if (response.writableEnded || response.destroyed) return;
  }
  send({ choices: [{ delta: {}, finish_reason: ending.finish ?? (calls ? "tool_calls" : "stop") }] });
  send({ choices: [], usage: { prompt_tokens: ending.tokens ?? 100, completion_tokens: 10 } });
  response.end("data: [DONE]\n\n");
}

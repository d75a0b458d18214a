import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { SUMMARY_INSTRUCTION } from "@/lib/engine/compaction";
import { listenOnLoopback } from "@/lib/testing/machine";

/** What a prompt asks of the mock provider. Each is the prompt's whole text, as JSON. */
export type Order =
  | { burst: number }
  /** Fifty deltas a second, each holding the time at which it was written. */
  | { seconds: number }
  | { turns: number; key: string }
  | { text: string; seconds: number }
  | { calls: number; name: string; input: object }
  /** One call, and a word after its output. */
  | { once: { name: string; input: object } }
  /** Thinking and text in turns. */
  | { blocks: number };

export const DELTAS_PER_SECOND = 50;

const requestSchema = z.object({
  tools: z.unknown().optional(),
  messages: z.array(
    z.object({
      role: z.string(),
      content: z.union([z.string(), z.null(), z.array(z.unknown()).transform(() => "")]),
    }),
  ),
});

const ENVELOPE =
  '"id":"chatcmpl-bench","object":"chat.completion.chunk","created":1700000000,"model":"bench"';

function chunk(delta: object, finishReason: "stop" | null = null): string {
  const choice = `{"index":0,"delta":${JSON.stringify(delta)},"finish_reason":${JSON.stringify(finishReason)}}`;
  return `data: {${ENVELOPE},"choices":[${choice}]}\n\n`;
}

export interface Provider {
  url: string;
  /** When the last request with tools arrived. */
  askedAt: number;
  largestRequest: number;
  turnsTaken: Map<string, number>;
  close(): void;
}

/** It runs in the client's process, so both ends of a latency read one clock. */
export async function startProvider(): Promise<Provider> {
  const turnsTaken = new Map<string, number>();
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return void response.writeHead(404).end();
    const { tools, messages } = requestSchema.parse(await json(request));
    // A summary repeats the order, so that a task goes on after a compaction.
    const said = messages.flatMap(({ role, content }) => (role === "user" ? content : [])).join("\n");
    const orderText = /{"(burst|seconds|turns|text|calls|blocks|once)".*}/.exec(said)?.[0];
    if (tools) provider.askedAt = performance.now();
    provider.largestRequest = Math.max(provider.largestRequest, Number(request.headers["content-length"]));
    response.writeHead(200, { "content-type": "text/event-stream" });

    if (!tools || !orderText || said.includes(SUMMARY_INSTRUCTION))
      response.write(chunk({ content: tools ? (orderText ?? "OK") : "Benchmark" }));
    else {
      const order: Order = JSON.parse(orderText);
      if ("burst" in order) await burst(response, order.burst);
      else if ("once" in order) {
        const called = { name: order.once.name, arguments: JSON.stringify(order.once.input) };
        const hasRun = messages.at(-1)?.role === "tool";
        response.write(
          chunk(hasRun ? { content: "Done" } : { tool_calls: [{ index: 0, id: "call", function: called }] }),
        );
      } else if ("calls" in order) {
        const called = { name: order.name, arguments: JSON.stringify(order.input) };
        response.write(
          many(order.calls, (index) => ({ tool_calls: [{ index, id: `call_${index}`, function: called }] })),
        );
      } else if ("blocks" in order)
        response.write(
          many(order.blocks, (index) => (index % 2 ? { content: "So. " } : { reasoning_content: "Hm. " })),
        );
      else if ("text" in order)
        await paced(response, order.seconds, (index, count) =>
          order.text.slice((index * order.text.length) / count, ((index + 1) * order.text.length) / count),
        );
      else if ("seconds" in order)
        await paced(response, order.seconds, () => `${performance.now().toFixed(2)};`);
      else {
        const taken = (turnsTaken.get(order.key) ?? 0) + 1;
        turnsTaken.set(order.key, taken);
        response.write(chunk({ content: "Looking again. ".repeat(40) }));
        const call = {
          index: 0,
          id: `call_${taken}`,
          function: { name: "read_file", arguments: `{"file_path":"none-${taken}"}` },
        };
        if (taken < order.turns) response.write(chunk({ tool_calls: [call] }));
      }
    }
    response.end(`${chunk({}, "stop")}data: [DONE]\n\n`);
  });
  const provider: Provider = {
    url: `http://127.0.0.1:${await listenOnLoopback(server)}/v1`,
    askedAt: 0,
    largestRequest: 0,
    turnsTaken,
    close: () => server.close().closeAllConnections(),
  };
  return provider;
}

function many(count: number, deltaOf: (index: number) => object): string {
  return Array.from({ length: count }, (_, index) => chunk(deltaOf(index))).join("");
}

async function burst(response: ServerResponse, count: number): Promise<void> {
  const hundred = chunk({ content: "abc " }).repeat(100);
  for (let sent = 0; sent < count; sent += 100) {
    if (!response.write(hundred)) await new Promise((drained) => response.once("drain", drained));
  }
}

/** It uses plain timers, because whatever the provider spends is missing from the server's cores. */
function paced(
  response: ServerResponse,
  seconds: number,
  piece: (index: number, count: number) => string,
): Promise<void> {
  const count = seconds * DELTAS_PER_SECOND;
  const start = performance.now();
  let index = 0;
  const untilDue = (): number => start + (index * 1000) / DELTAS_PER_SECOND - performance.now();
  return new Promise(function writeDue(done): void {
    response.cork();
    while (index < count && untilDue() < 1) response.write(chunk({ content: piece(index++, count) }));
    response.uncork();
    if (index === count || response.destroyed) done();
    else setTimeout(writeDue, Math.max(1, Math.ceil(untilDue())), done);
  });
}

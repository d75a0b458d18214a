import { once } from "node:events";
import { createServer, get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "@/lib/protocol/limits";
import { listenOnLoopback } from "@/lib/testing/machine";
import { bootWithProvider } from "@/lib/testing/runtime";
import { checkEventIds } from "@/lib/trace/order-checker";

test("a client that stops reading costs at most its buffer, slows nobody, and misses nothing", async () => {
  const { weft, provider } = await bootWithProvider();
  const { id } = (await weft.chats.create({})).session;
  const server = createServer();
  onTestFinished(() => server.close().closeAllConnections());
  const client = get(`http://127.0.0.1:${await listenOnLoopback(server)}`);
  const [, response] = await once(server, "request");
  let mostBuffered = 0;
  const write = response.write.bind(response);
  response.write = (chunk) => {
    const hasRoom = write(chunk);
    mostBuffered = Math.max(mostBuffered, response.writableLength);
    return hasRoom;
  };
  const { body } = await weft.streams.ofSession(id, "0", { response, isStillAuthorised: async () => true });
  void body.pipeTo(new WritableStream({ write: (chunk) => void response.write(chunk) }));
  const [stalled] = await once(client, "response");

  // Much more than the kernel's socket buffers hold.
  const block = ["x".repeat(50_000), { think: "Hm" }];
  provider.script("Go", Array(200).fill(block).flat());
  await weft.tasks.submit(id, { input: [{ type: "text", text: "Go" }] });
  await expect.poll(async () => (await weft.chats.read(id)).session.state).toBe("idle");
  await expect.poll(() => mostBuffered).toBeGreaterThanOrEqual(LIMITS.clientBufferBytes / 2);

  const chunks = [];
  for await (const chunk of stalled.setEncoding("utf8")) {
    chunks.push(chunk);
    if (/id: \d+\nevent: server_event\ndata: [^\n]*"idle"}\n\n$/.test(chunks.slice(-2).join(""))) break;
  }
  expect(mostBuffered).toBeLessThanOrEqual(LIMITS.clientBufferBytes);
  const text = chunks.join("");
  const streamed = text.match(/x{50000,}/g).join("");
  expect(streamed.length).toBe(2 * 200 * 50_000);
  expect(checkEventIds([...text.matchAll(/^id: (\d+)/gm)].map(([, number]) => Number(number)))).toEqual([]);
});

import { expect, onTestFinished, test, vi } from "vitest";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import { LIMITS } from "@/lib/protocol/limits";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";
import { checkEventIds } from "@/lib/trace/order-checker";
import { SINGLE } from "./dialects";
import { Outlet } from "./outlet";

test("a client that stops reading costs at most its buffer, slows nobody, and misses nothing", async () => {
  const { weft, provider } = await bootWithProvider();
  const { id } = await asOperator(weft).create({});
  const [client, spelt] = [new AbortController(), []];
  const item = (...what) => spelt[spelt.push(SINGLE.item(...what)) - 1];
  const { body } = await weft.streams.open({
    userId: OPERATOR_ID,
    watched: [{ id, lastEventId: "0" }],
    dialect: { ...SINGLE, item },
    signal: client.signal,
    isStillSignedIn: async () => true,
  });
  let readBytes = 0;
  const buffered = () => spelt.reduce((sum, text) => sum + text.length, -readBytes);

  const block = ["x".repeat(50_000), { think: "Hm" }];
  provider.script("Go", Array(200).fill(block).flat());
  await asOperator(weft).submit(id, { input: [{ type: "text", text: "Go" }] });
  await expect.poll(async () => (await asOperator(weft).read(id)).session.state).toBe("idle");
  await expect.poll(buffered).toBeGreaterThanOrEqual(LIMITS.clientBufferBytes / 2);

  const chunks = [];
  for await (const chunk of body) {
    expect(buffered()).toBeLessThanOrEqual(LIMITS.clientBufferBytes);
    readBytes += chunk.length;
    chunks.push(Buffer.from(chunk).toString());
    if (/id: \d+\nevent: server_event\ndata: [^\n]*"idle"}\n\n$/.test(chunks.at(-1))) break;
  }
  const text = chunks.join("");
  const streamed = text.match(/x{50000,}/g).join("");
  expect(streamed.length).toBe(2 * 200 * 50_000);
  expect(checkEventIds([...text.matchAll(/^id: (\d+)/gm)].map(([, number]) => Number(number)))).toEqual([]);
});

test("a gathering stream sends the first event at once, the next ones together, and the last before it closes", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const outlet = new Outlet({ text: ":", everyMs: 1000 }, 80);
  for (const text of "abc") outlet.write(text);
  vi.advanceTimersByTime(200);
  for (const text of "de") outlet.write(text);
  outlet.close();
  const chunks = [];
  for await (const chunk of outlet.body) chunks.push(String(chunk));
  expect(chunks).toEqual([":", "a", "bc", "d", "e"]);
});

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "@/lib/protocol/limits";
import { checkEventIds } from "@/lib/protocol/order-checker";
import { freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { startProvider } from "@/lib/testing/mock-provider";
import { boot } from "../boot";
import { loadConfig } from "../process/config";

test("a client that stops reading costs at most its buffer, slows nobody, and misses nothing", async () => {
  const provider = await startProvider();
  const weft = await boot(
    loadConfig(
      { ...(await freshInstallation()), OPENAI_BASE_URL: provider.url, WEFT_MODEL: "m" },
      join(scratchFolder(), ".env"),
    ),
  );
  onTestFinished(() => weft.close().then(provider.close));
  const { id } = (await weft.chats.create({})).session;
  const stalled = await weft.streams.ofSession(id, "0", {
    signal: new AbortController().signal,
    isStillAuthorised: async () => true,
  });

  const block = ["x".repeat(50_000), { think: "Hm" }];
  provider.script("Go", Array(60).fill(block).flat());
  await weft.tasks.submit(id, { input: [{ type: "text", text: "Go" }] });
  await expect.poll(async () => (await weft.chats.read(id)).session.state).toBe("idle");

  // What is buffered can be read without the event loop turning; the rest needs the database.
  let [buffered, text] = [undefined, ""];
  setImmediate(() => {
    buffered = text.length;
  });
  for await (const chunk of stalled.body) {
    text += Buffer.from(chunk);
    if (
      /id: \d+\nevent: server_event\ndata: {"type":"task_state","state":"idle"}\n\n$/.test(text.slice(-100))
    )
      break;
  }
  expect(buffered).toBeLessThanOrEqual(LIMITS.clientBufferBytes);
  expect(text.match(/x/g).length).toBeGreaterThanOrEqual(2 * 60 * 50_000);
  expect(checkEventIds([...text.matchAll(/^id: (\d+)/gm)].map(([, number]) => Number(number)))).toEqual([]);
});

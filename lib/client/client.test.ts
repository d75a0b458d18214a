import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { MemoryLog } from "@/lib/testing/memory-log";
import { gate } from "@/lib/testing/mock-provider";
import { scenarios, simulate } from "@/lib/testing/simulation";
import { splitAt, sse } from "@/lib/testing/wire";
import { EMPTY_VIEW, reduce } from "@/lib/view/reducer";
import { ChatSync } from "./chat-sync";
import { StreamReader } from "./stream-reader";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("wherever it connects, history is read, a resync falls and events repeat, the page ends up the same", async () => {
  const { log } = await simulate(fc.sample(scenarios, { numRuns: 1, seed: 5 })[0], { onRequest() {} });
  const end = log.entries.length;
  vi.useFakeTimers();
  const property = fc.asyncProperty(
    fc.array(fc.nat(end), { minLength: 4, maxLength: 4 }),
    fc.boolean(),
    async (points, resyncs) => {
      const [connected, read, answered, replayedFrom] = points.toSorted((a, b) => a - b);
      const state = { view: EMPTY_VIEW };
      const replies = [];
      const sync = new ChatSync("root", {
        getState: () => state,
        setState: (change) => Object.assign(state, change),
        fetchHistory: () => new Promise((resolve) => replies.push(resolve)),
      });
      const receive = (id, item) => sync.receive({ type: "item", id, item });
      const stream = (from, to) => {
        for (let id = from + 1; id <= to; id++) {
          for (const item of Object.assign(new MemoryLog(), { entries: [log.entries[id - 1]] }).itemsAfter(0))
            receive(id, item);
        }
      };
      if (resyncs) {
        receive(0, { type: "task_state", state: "running" });
        receive(null, { type: "resync_required" });
      }
      receive(connected, { type: "task_state", state: "running" });
      stream(connected, answered);
      replies.pop()(log.history(read));
      replies.pop()?.(log.history(0));
      await vi.runAllTimersAsync();
      stream(answered, end);
      stream(replayedFrom, end);
      await vi.runAllTimersAsync();
      expect(state.view).toEqual(reduce(EMPTY_VIEW, log.itemsAfter(0)));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("the stream is read alike however it is split, and after garbage it resumes where it was", async () => {
  const items = [1, 2, 3].map((id) => ({ type: "item", watch: 0, id, item: { text: "語😀\n" } }));
  const property = fc.asyncProperty(fc.array(fc.nat()), fc.string({ unit: "binary" }), async (cuts, junk) => {
    vi.useFakeTimers();
    const [urls, seen, down] = [[], [], gate()];
    vi.stubGlobal("fetch", async (url) => {
      urls.push(url);
      return new Response(
        ReadableStream.from(
          splitAt(
            urls.length > 1 ? "" : `${sse(...items)}: ${JSON.stringify(junk)}\n\n${sse(`{${junk}`)}`,
            cuts,
          ),
        ),
      );
    });
    const reader = new StreamReader((news) =>
      news.type === "down" ? down.open() : seen.push(...news.events.filter(({ type }) => type === "item")),
    );
    reader.add("key", "chat", null);
    await vi.advanceTimersToNextTimerAsync();
    await down;
    await vi.advanceTimersToNextTimerAsync();
    reader.stop();
    expect(seen).toEqual(items.map((item) => ({ ...item, key: "key" })));
    expect(urls).toEqual(["chat:", "chat:3"].map((watch) => `/api/events?watch=${watch}&gather_ms=80`));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

import { expect, onTestFinished, test, vi } from "vitest";
import { Refused } from "@/lib/protocol/errors";
import { coalesced } from "./coalesce";

test.each([
  [0, 3],
  [502, 3],
  [503, 3],
  [404, 1],
])("a read that fails twice with status %i is made %i times", async (status, times) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let reads = 0;
  coalesced(async () => {
    if (++reads < 3) throw new Refused(status, "error", "Failed.");
  })();
  await vi.runAllTimersAsync();
  expect(reads).toBe(times);
});

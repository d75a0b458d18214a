import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { RenderPace } from "./render-pace";

let now = 0;
let frames = [];

beforeEach(() => {
  frames = [];
  vi.stubGlobal("performance", { now: () => now });
  vi.stubGlobal("requestAnimationFrame", (frame) => frames.push(frame));
});
afterEach(() => vi.unstubAllGlobals());

async function pauseAfter(pace, { render, untilFrame = 0, paint }) {
  const measured = pace.time(() => {
    now += render;
  });
  await new Promise(setImmediate);
  now += untilFrame;
  frames.shift()();
  await Promise.resolve();
  now += paint;
  await measured;
  return pace.pauseMs;
}

test("the pause follows the cost of rendering and painting, within bounds", async () => {
  const pace = new RenderPace();
  expect(await pauseAfter(pace, { render: 10, paint: 6 })).toBe(160);
  expect(await pauseAfter(pace, { render: 90, paint: 6 })).toBe(500);
  expect(await pauseAfter(pace, { render: 1, paint: 1 })).toBe(100);
});

test("time in a hidden tab isn't taken for work", async () => {
  expect(await pauseAfter(new RenderPace(), { render: 6, untilFrame: 60_000, paint: 6 })).toBe(120);
});

test("updates go on while a hidden tab has no frames", async () => {
  const pace = new RenderPace();
  const update = vi.fn();
  void pace.time(update);
  await pace.time(update);
  await pace.time(update);
  expect([update.mock.calls.length, frames.length]).toEqual([3, 1]);
});

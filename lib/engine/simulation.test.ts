import assert from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { APIS } from "@/lib/protocol/choices";
import { outline, payloads } from "@/lib/testing/engine-rig";
import { simulationRuns } from "@/lib/testing/machine";
import { scenarios, simulate } from "@/lib/testing/simulation";
import { complaintsAbout } from "@/lib/testing/strict-provider";
import { bodyOf } from "@/lib/testing/wire";
import { checkOrder, checkTrace } from "@/lib/trace/order-checker";
import { contextOf, stateOf } from "@/lib/trace/state";
import { EMPTY_VIEW, reduce, viewOf } from "@/lib/view/reducer";

const { numRuns, seed } = simulationRuns(400);
const plain = (value) => JSON.parse(JSON.stringify(value));

function requestChecker() {
  const earlier = new Map();
  return (request, log) => {
    for (const api of APIS) assert.deepEqual(complaintsAbout(api, bodyOf(api, request)), []);
    if (request.context.at(-1).source === "instruction") return;
    // An engine that never crashed and one that has just read the log give the model the same.
    const trace = log.trace(request.session_id);
    assert.deepEqual(plain(request.context), plain(contextOf(stateOf(trace))));
    // Between summaries the context only grows, across crashes too.
    const key = `${request.session_id} ${payloads(trace, "compaction_end").filter(({ summary }) => summary).length}`;
    const kept = plain(request.context).filter(
      ({ source }) => source !== "turn_retried" && source !== "turn_aborted",
    );
    assert.deepEqual(kept.slice(0, earlier.get(key)?.length ?? 0), earlier.get(key) ?? []);
    earlier.set(key, kept);
  };
}

test("random tasks with faults, Stops, steers and crashes keep every guarantee", { timeout: 0 }, async () => {
  const seen = new Set();
  const property = fc.asyncProperty(scenarios, fc.nat(), async (scenario, cut) => {
    const problems = [];
    const check = requestChecker();
    // The engine would take a throw in the LLM port for a provider's fault.
    const onRequest = (...request) => {
      try {
        check(...request);
      } catch (error) {
        problems.push(error);
      }
    };
    const { log, ran, ranUndecided, sent, crashes } = await simulate(scenario, { onRequest });
    if (problems[0]) throw problems[0];

    const stream = log.seenBy("run");
    assert.deepEqual(
      [...checkOrder(stream), ...checkOrder(log.trace()), ...checkTrace(log.trace(), stream)],
      [],
    );
    assert.deepEqual([ran, ranUndecided], [[...new Set(ran)], []]);
    const prompts = log.entries.filter(({ kind }) => kind === "prompt").map(({ message }) => message.id);
    assert.deepEqual(prompts.toSorted(), sent.map(({ id }) => id).toSorted());
    const cursor = cut % (log.entries.length + 1);
    assert.deepEqual(
      reduce(viewOf(log.history(cursor)), log.itemsAfter(cursor)),
      reduce(EMPTY_VIEW, log.itemsAfter(0)),
    );

    for (const line of outline(stream)) seen.add(line);
    if (crashes > 1) seen.add("two crashes");
  });
  await fc.assert(property, { numRuns, seed });
  const wanted = [
    ">>request_begin",
    ">abort",
    "compaction_end:completed",
    "compaction_end:failed",
    "request_end:aborted",
    "text:timeout",
    "two crashes",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(wanted));
});

test("at every cursor of a recorded task, history plus the rest of the stream is the live view", async () => {
  let cursors = 0;
  for (const scenario of fc.sample(scenarios, { numRuns: 25, seed })) {
    const { log } = await simulate(scenario, { onRequest() {} });
    const live = reduce(EMPTY_VIEW, log.itemsAfter(0));
    for (let cursor = 0; cursor <= log.entries.length; cursor++, cursors++) {
      const reloaded = viewOf(log.history(cursor));
      const watched = reduce(
        EMPTY_VIEW,
        log.itemsAfter(0).slice(0, log.itemsAfter(0).length - log.itemsAfter(cursor).length),
      );
      assert.deepEqual(reloaded, watched);
      assert.deepEqual(reduce(reloaded, log.itemsAfter(cursor)), live);
    }
    expect(reduce(live, log.itemsAfter(0))).toEqual(live);
  }
  expect(cursors).toBeGreaterThan(1000);
});

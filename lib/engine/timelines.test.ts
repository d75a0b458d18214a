import { describe, expect, test } from "vitest";
import { LIMITS } from "@/lib/protocol/limits";
import { ALLOW, engineRig, fault, finish, never, outline, payloads, prompt } from "@/lib/testing/engine-rig";
import { MemoryLog } from "@/lib/testing/memory-log";
import { call, gate } from "@/lib/testing/mock-provider";
import { estimateContext } from "@/lib/trace/tokens";

async function* deaf() {
  yield "so far";
  await never();
}
const askUnless = (...names) => ({ policy: ({ name }) => (names.includes(name) ? ALLOW : undefined) });
const subagent = (text) => call("run_subagent", { prompt: text });

describe("Stop", () => {
  test("closes everything in order, though the provider and a tool ignore it", async () => {
    const rig = engineRig({
      tools: { deaf },
      replies: {
        Go: [[call("deaf"), subagent("Child"), call("ask"), { open: "Half a" }, never()]],
        Child: [[{ open: "Also" }, never()]],
      },
    });
    const run = rig.run("Go", askUnless("deaf", "run_subagent"));
    await rig.until("partial_text", 4);
    const before = rig.stream.length;
    rig.stopper.abort();
    expect(outline((await run).slice(before))).toEqual([
      ...["text:aborted", "request_end:aborted", "approval_decision:deny", "tool_call_output:aborted"],
      ...[">text:aborted", ">request_end:aborted", ">abort"],
      ...["tool_call_output:aborted", "tool_call_output:aborted", "abort"],
    ]);
    await rig.run("Next");
    const [, block] = rig.lastContext();
    expect(block).toMatch(/^\[turn_aborted\][\s\S]*so far[\s\S]*did not run[\s\S]*You said: Half a/);
    expect(block).not.toContain("denied by user");
  });

  test("leaves a committed turn in the context, paired", async () => {
    const rig = engineRig({ replies: [[call("ask")]] });
    const run = rig.run("Go", askUnless());
    await rig.until("request_end");
    rig.stopper.abort();
    await run;
    await rig.run("Next");
    expect(rig.lastContext()).toEqual([
      "Go",
      "ask",
      "The tool call did not run, because the task was stopped.",
      "Next",
    ]);
  });

  test("ends a compaction as aborted", async () => {
    const rig = engineRig({ replies: [["Hi"], [never()]] });
    await rig.run("Go");
    const run = rig.run("", { compact: true });
    await rig.until("compaction_begin");
    rig.stopper.abort();
    expect(outline(await run)).toEqual(["compaction_begin", "compaction_end:aborted"]);
  });
});

describe("retries", () => {
  test("let started tools finish, refuse undecided calls, and tell the model", async () => {
    const mayEnd = gate();
    async function* slow() {
      await mayEnd;
      yield "slow result";
    }
    const rig = engineRig({
      tools: { slow },
      replies: [["Said.", call("slow"), call("ask"), fault("malformed")]],
    });
    const run = rig.run("Go", askUnless("slow"));
    await rig.until("request_end");
    mayEnd.open();
    expect(outline(await run).slice(5, 10)).toEqual([
      "request_end:malformed",
      "approval_decision:deny",
      "tool_call_output:failed",
      "tool_call_output",
      "request_begin",
    ]);
    expect(rig.started).toEqual(["slow"]);
    expect(rig.lastContext()[1]).toMatch(/^\[turn_retried\][\s\S]*Said\.[\s\S]*slow result/);
  });

  test("back off from half a second, honour Retry-After, and end after the fifth", async () => {
    const replies = Array.from({ length: 9 }, (_, index) => [
      fault("timeout", index === 1 && { retryAfterMs: 7000 }),
    ]);
    const rig = engineRig({ replies });
    const stream = await rig.run("Go");
    expect(rig.sleeps).toEqual([500, 7000, 2000, 4000, 8000]);
    expect(rig.requests.map(({ context }) => context.length)).toEqual([1, 1, 1, 1, 1, 1]);
    expect(stream.at(-1).payload).toEqual({
      type: "abort",
      code: "retries_exhausted",
      cause: "failure",
      reason: "Gave up after 5 retries. A timeout fault.",
    });
  });

  test("don't follow a permanent error", async () => {
    expect(outline(await engineRig({ replies: [[fault("permanent")]] }).run("Go"))).toEqual([
      "request_begin",
      "request_end:failed",
      "abort",
    ]);
  });
});

describe("compaction", () => {
  test("starts at 80%, summarises unsent outputs, and keeps its exchange to the Trace", async () => {
    const rig = engineRig({ window: 1000, replies: [[call("read"), finish("stop", 800)], ["The gist."]] });
    const stream = await rig.run("Go");
    expect(outline(stream).join(" ")).toContain(
      "compaction_begin token_usage compaction_end:completed request_begin",
    );
    expect(JSON.stringify(rig.requests[1].context)).toContain("read ran");
    expect(rig.lastContext()).toEqual([expect.stringContaining("The gist.")]);
    expect(payloads(rig.log.trace(), "text").map(({ text }) => text.slice(0, 9))).toEqual([
      "Go",
      "Summarise",
      "The gist.",
      "Done.",
    ]);
  });

  test("doesn't start below 80%", async () => {
    const rig = engineRig({ window: 1000, replies: [[call("read"), finish("stop", 790)]] });
    expect(outline(await rig.run("Go"))).not.toContain("compaction_begin");
  });

  test("follows an overflow with shortened outputs, and the unanswered prompt word for word", async () => {
    const tools = { big: () => ["x".repeat(40_000)] };
    const rig = engineRig({
      tools,
      replies: [[call("big")], ["Read."], [fault("overflow")], [fault("overflow")], ["The gist."]],
    });
    await rig.run("One");
    expect(outline(await rig.run("Two, exactly")).slice(1, 5)).toEqual([
      "request_end:failed",
      "compaction_begin",
      "token_usage",
      "compaction_end:completed",
    ]);
    const [whole, shorter, shortest] = rig.requests
      .slice(2, 5)
      .map(({ context }) => context[1].outputs[0].output.length);
    expect([whole, shorter < whole, shortest < shorter]).toEqual([40_000, true, true]);
    expect(rig.lastContext()).toEqual([expect.stringContaining("The gist."), "Two, exactly"]);
  });

  test.each([
    ["an empty", [" "]],
    ["a cut-off", ["Half", finish("length")]],
    ["a tool-calling", ["Sure.", call("read")]],
  ])("keeps the old context after %s reply, and doesn't try again until it overflows", async (_, reply) => {
    const full = [call("read"), finish("stop", 900)];
    const rig = engineRig({ window: 1000, replies: [full, reply, full, [fault("overflow")], reply] });
    const ends = outline(await rig.run("Go")).filter((line) => /_end|abort/.test(line));
    expect(ends).toEqual([
      "request_end:completed",
      "compaction_end:failed",
      "request_end:completed",
      "request_end:failed",
      "compaction_end:failed",
      "abort",
    ]);
    expect(rig.requests[2].context[0].content.text).toBe("Go");
    expect(rig.started).toEqual(["read", "read"]);
  });

  test("leaves out old turns when shortening isn't enough, and waits out a passing fault", async () => {
    const turns = Array.from({ length: 80 }, () => ["word ".repeat(60), call("read")]);
    const rig = engineRig({
      window: 2000,
      replies: [...turns, ["Read."], [fault("overflow")], [fault("timeout")], ["The gist."]],
    });
    await rig.run("One");
    expect(outline(await rig.run("Two"))).toContain("compaction_end:completed");
    expect(estimateContext(rig.requests.at(-2).context)).toBeLessThan(2000);
    expect(rig.requests.at(-2).context[0].content.text).toBe("One");
  });

  test("keeps a prompt word for word across a failed task", async () => {
    const rig = engineRig({ replies: [["Hi"], [fault("permanent")], [fault("overflow")], ["The gist."]] });
    for (const text of ["One", "Exactly this", "Try again"]) await rig.run(text);
    expect(rig.lastContext().slice(1)).toEqual(["Exactly this", "Try again"]);
  });

  test("gives a clear error for a window that nothing fits, and the chat recovers", async () => {
    const rig = engineRig({ replies: [[fault("overflow")], [fault("overflow")], ["The gist."], ["Fine."]] });
    expect((await rig.run("Huge")).at(-1).payload.reason).toContain("context window is too small");
    expect(rig.requests).toHaveLength(1);
    expect(payloads(await rig.run("Small"), "text")).toMatchObject([{ text: "Fine." }]);
  });
});

test("max_turns ends with a notice that the model never sees, and retries don't count", async () => {
  const rig = engineRig({ replies: [[call("a")], [fault("timeout")], [call("b")]] });
  expect((await rig.run("Go", { maxTurns: 2 })).at(-1).payload).toMatchObject({
    type: "text",
    role: "assistant",
    notice: "max_turns",
  });
  await rig.run("Continue");
  expect(rig.lastContext()).toEqual(["Go", "a", "a ran", "b", "b ran", "Continue"]);
});

test("a steer that waits when the last turn ends extends the task", async () => {
  const steers = [[], [prompt("And this")]];
  const rig = engineRig({ replies: [["First."]] });
  const begins = payloads(
    await rig.run("Go", { maxTurns: 1, takeSteers: async () => steers.shift() ?? [] }),
    "request_begin",
  );
  expect(begins.map(({ task_id, turn }) => [task_id, turn])).toEqual([
    [begins[0].task_id, 1],
    [begins[0].task_id, 2],
  ]);
  expect(rig.lastContext()).toEqual(["Go", "First.", "And this"]);
});

test("a changed system prompt is recorded before the next task, and voids older signatures", async () => {
  const rig = engineRig({});
  await rig.run("One");
  await rig.run("Two");
  rig.systemPrompt = "Be long.";
  await rig.run("Three");
  expect(payloads(rig.log.trace(), "session_meta").map((meta) => meta.system_prompt)).toEqual([
    "Be brief.",
    "Be long.",
  ]);
  expect(rig.requests.map(({ context }) => context[1]?.prefix_changed)).toEqual([undefined, undefined, true]);
});

describe("after a crash", () => {
  /** The log as a kill would leave it once the stream has shown something. */
  async function crashed(setup, options, type, count) {
    const rig = engineRig(setup);
    void rig.run("Go", options);
    await rig.until(type, count);
    return Object.assign(new MemoryLog(), { entries: [...rig.log.entries] });
  }

  test("open segments close from their deltas, a running tool fails, and the request is retried", async () => {
    const log = await crashed(
      { tools: { deaf }, replies: [[call("deaf"), { open: "Half a" }, never()]] },
      {},
      "partial_tool_call_output",
      2,
    );
    const rig = engineRig({ log });
    const stream = await rig.run();
    expect(outline(stream).slice(0, 4)).toEqual([
      "text:timeout",
      "request_end:timeout",
      "tool_call_output:failed",
      "request_begin",
    ]);
    expect(payloads(stream, "tool_call_output")[0].output).toMatch(/^so far\n.*outcome is unknown/);
    expect(rig.started).toEqual([]);
    expect(rig.lastContext()[1]).toContain("You said: Half a");
  });

  test("a compaction that an overflow called for fails, and is done again", async () => {
    const log = await crashed(
      { replies: [[call("read")], [fault("overflow")], [never()]] },
      {},
      "compaction_begin",
      1,
    );
    const ends = outline(await engineRig({ log }).run()).filter((line) => /_end|abort/.test(line));
    expect(ends).toEqual(["compaction_end:failed", "compaction_end:completed", "request_end:completed"]);
  });

  test("a subagent carries on, and its pending approval can still be answered", async () => {
    const log = await crashed(
      { replies: { Go: [[subagent("Child")]], Child: [[call("ask")]] } },
      askUnless("run_subagent"),
      "request_end",
      2,
    );
    const rig = engineRig({ log, replies: { Go: [], Child: [["Child done."]] } });
    await rig.run("", { ...askUnless(), approve: async () => ({ decision: "allow", by: "user" }) });
    expect(rig.started).toEqual(["ask"]);
    expect(rig.lastContext().at(-1)).toBe("Child done.");
  });
});

describe("subagents", () => {
  test("nest three deep and no further, outermost first in origin", async () => {
    const rig = engineRig({
      replies: { Go: [[subagent("A")]], A: [[subagent("B")]], B: [[subagent("C")]], C: [[subagent("D")]] },
    });
    const stream = await rig.run("Go");
    const ids = payloads(stream, "subagent").map(({ session_id }) => session_id);
    const deepest = stream.filter(({ origin }) => origin?.length === 3);
    expect(deepest[0]).toMatchObject({
      type: "session_meta",
      origin: ids,
      payload: { tools: [{ name: "read" }, { name: "ask" }, { name: "slow" }] },
    });
    expect(payloads(deepest, "tool_call_output")[0]).toMatchObject({
      stop_reason: "failed",
      output: expect.stringContaining("3 deep"),
    });
  });

  test("fail their own call only, and at most 16 run at once", async () => {
    const mayEnd = gate();
    const rig = engineRig({
      replies: {
        Go: [Array(17).fill(subagent("Child"))],
        Child: Array.from({ length: 16 }, () => [mayEnd, fault("permanent")]),
      },
    });
    const run = rig.run("Go");
    await rig.until("tool_call_output");
    mayEnd.open();
    const stream = await run;
    const outputs = payloads(stream, "tool_call_output");
    expect(outputs[0].output).toContain("At most 16");
    expect(
      outputs.filter(
        ({ stop_reason, output }) => stop_reason === "failed" && output.includes("A permanent fault."),
      ),
    ).toHaveLength(16);
    expect(outline(stream).at(-1)).toBe("request_end:completed");
  });
});

describe("limits", () => {
  test.each([0, 1])(
    "tool output keeps its head and tail, and whole characters (offset %i)",
    async (offset) => {
      const pieces = [
        `${"a".repeat(offset)}HEAD`,
        ...Array(100).fill("😀".repeat(5000)),
        `TAIL${"z".repeat(offset)}`,
      ];
      const [{ output }] = payloads(
        await engineRig({ tools: { big: () => pieces }, replies: [[call("big")]] }).run("Go"),
        "tool_call_output",
      );
      const [, head, omitted, tail] = /^(.*HEAD.*)\n\[… ([\d,]+) characters omitted …\]\n(.*TAILz?)$/.exec(
        output,
      );
      expect(head.length + Number(omitted.replaceAll(",", "")) + tail.length).toBe(pieces.join("").length);
      expect([output.length <= LIMITS.toolOutputChars, output.isWellFormed()]).toEqual([true, true]);
    },
  );

  test("a model message past its limit fails the request and names the limit", async () => {
    const stream = await engineRig({ replies: [[`a${"😀".repeat(LIMITS.modelMessageChars / 2)}`]] }).run(
      "Go",
    );
    expect(payloads(stream, "text")[0].text).toHaveLength(LIMITS.modelMessageChars - 1);
    expect(stream.at(-1).payload.reason).toContain("4,000,000");
  });
});

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { engineRig, fault, finish, outline, payloads } from "@/lib/testing/engine-rig";
import { replay, sse } from "@/lib/testing/wire";
import { stateOf } from "@/lib/trace/state";

const TOOLS = ["run", "a", "b"].map((name) => ({ name, parameters: { properties: { a: {} } } }));
const delta = (fields) => ({ choices: [{ delta: fields }] });
const text = (...pieces) => sse(...pieces.map((content) => delta({ content })), "[DONE]");
const fragment = (index, piece, name) =>
  delta({ tool_calls: [{ index, id: name && `id${index}`, function: { name, arguments: piece } }] });
const callIn = (pieces) =>
  sse(fragment(0, "", "run"), ...pieces.map((piece) => fragment(0, piece)), "[DONE]");
const notices = (stream) => payloads(stream, "text").flatMap(({ notice }) => notice ?? []);

const inPieces = (whole) =>
  fc.array(fc.nat(whole.length), { maxLength: 8 }).map((cuts) => {
    const points = [0, ...cuts.sort((a, b) => a - b), whole.length];
    return points.slice(1).map((end, index) => whole.slice(points[index], end));
  });
const howeverCut = (whole, check) =>
  fc.assert(
    fc.asyncProperty(inPieces(whole), async (pieces) => void (await check(pieces))),
    { seed: 1, numRuns: 40 },
  );

describe("arguments whose meaning is plain", () => {
  test.each([
    ['{"a": "x\ty\nz"}', { a: "x\ty\nz" }],
    ['{"a": "x \\\n y"}', { a: "x \\\n y" }],
    ['{}{"a": {}}', { a: {} }],
    [' { } {"a": 1}', { a: 1 }],
    ["{ }", {}],
    ['{"a": [1, 2, ], "b": ",]",\n}', { a: [1, 2], b: ",]" }],
  ])("%j is taken, however it is cut", (written, meant) =>
    howeverCut(written, async (pieces) => {
      expect((await replay("openai-chat", callIn(pieces), [], TOOLS)).calls).toEqual([
        { name: "run", arguments: meant },
      ]);
    }),
  );

  test("two calls without arguments stay two", async () => {
    const { calls } = await replay(
      "openai-chat",
      sse(fragment(0, "{}", "a"), fragment(1, "{}", "b"), "[DONE]"),
      [],
      TOOLS,
    );
    expect(calls).toEqual(["a", "b"].map((name) => ({ name, arguments: {} })));
  });

  test("what will run is stored beside what was written, before the policy sees the call", async () => {
    const rig = engineRig({ replies: [[{ call: "a", input: { n: "2" } }]] });
    rig.ports.environment.normalize = () => '{"n":2}';
    const seen = [];
    await rig.run("Go", { policy: (call) => seen.push(call) && { decision: "allow", by: "mode" } });
    expect(seen).toMatchObject([{ arguments: '{"n":"2"}', normalized_arguments: '{"n":2}' }]);
  });
});

describe("a closing think tag without its opening one", () => {
  test.each([
    ["They want a sum.\n</think>\n\nIt is 5.", "They want a sum.\n", "It is 5."],
    ["Add them.</think>5", "Add them.", "5"],
    ["so the sum is five </think>\nFive.", "so the sum is five ", "Five."],
    ["Let me think, </think>Four.", "Let me think, ", "Four."],
    ["</think>\nHello", "", "Hello"],
  ])("ends the thinking in %j", (whole, thinking, answer) =>
    howeverCut(whole, async (pieces) => {
      const read = await replay("openai-chat", text(...pieces));
      expect([read.thinking, read.text]).toEqual([thinking, answer]);
      expect(read.next.context[1].parts.filter(({ type }) => type === "text")).toMatchObject([
        { text: answer },
      ]);
    }),
  );

  test.each([
    "Write `</think>` there.",
    "Use the </think> tag.",
    "```\n</think>\n```",
    "Both <think> and\n</think>\n",
    "a </thin",
    "Type </think>",
  ])("is text in %j", (whole) =>
    howeverCut(whole, async (pieces) =>
      expect(await replay("openai-chat", text(...pieces))).toMatchObject({ text: whole, thinking: "" }),
    ),
  );
});

test("a reply of only thinking pauses with a notice, and fails a subagent's call", async () => {
  const rig = engineRig({
    replies: {
      Go: [[{ call: "run_subagent", input: { prompt: "Child" } }], [{ think: "Hm." }]],
      Child: [[{ think: "Hm." }]],
    },
  });
  const stream = await rig.run("Go");
  expect(payloads(stream, "tool_call_output")).toMatchObject([
    { stop_reason: "failed", output: expect.stringContaining("no answer") },
  ]);
  expect(stream.at(-1).payload.notice).toBe("no_answer");
});

describe("a call written as text", () => {
  const hermes = 'Sure.\n<tool_call>\n{"name": "a", "arguments": {}}\n</tool_call>';

  test.each([
    hermes,
    "<tool_call>\n<function=a>\n</function>",
    "[TOOL_CALLS]a[ARGS]{}",
    "<tool_call>\n```json\n{}\n```\n</tool_call>",
    "A ` tick. <tool_call>a\n{}</tool_call>",
    { think: hermes },
  ])("%j never runs, and is retried and then explained", async (move) => {
    const rig = engineRig({ replies: [[move], [move], [move]] });
    const stream = await rig.run("Go");
    expect([rig.started, rig.requests.length]).toEqual([[], 3]);
    expect(rig.lastContext().at(-1)).toContain("You wrote a tool call as text");
    expect(stream.at(-1).payload.reason).toMatch(/^Gave up after 2 retries.*server didn't parse/);
  });

  test("is an ordinary answer inside code", async () => {
    const stream = await engineRig({ replies: [[`Like this:\n\`\`\`\n${hermes}\n\`\`\``]] }).run("Go");
    expect(outline(stream).at(-1)).toBe("request_end:completed");
  });
});

test("a broken call beside a good one is reported to the model", async () => {
  const rig = engineRig({ replies: [[{ call: "good" }, { call: "bad", input: '{"a": oops}' }]] });
  await rig.run("Go");
  expect(rig.lastContext()).toEqual([
    "Go",
    "good",
    "good ran",
    expect.stringContaining("Your call to bad did not run"),
  ]);
});

test("arguments after a brace that closed too early keep the call from running, and a second object is reported", async () => {
  const early = await replay("openai-chat", callIn(['{"cmd": "pwd"}, "workdir": "sub"}']));
  expect([early.rig.started, early.end.status]).toEqual([[], "malformed"]);
  const twice = await replay("openai-chat", callIn(['{"cmd": "one"}', '{"cmd": "two"}']));
  expect(twice.end.feedback).toContain("Only the first JSON object was used");
});

describe("the same failing call", () => {
  test.each([
    ["is broken", () => [{ call: "good" }, { call: "bad", input: '{"a": oops}' }], 5],
    [
      "goes with new calls that work",
      (round) => [{ call: "good", input: { round } }, { call: "unknown" }],
      16,
    ],
  ])("pauses also if it %s", async (_, reply, requests) => {
    const rig = engineRig({ replies: Array.from({ length: 30 }, (_, round) => reply(round)) });
    expect([notices(await rig.run("Go")), rig.requests.length]).toEqual([["repeated_failure"], requests]);
  });

  const failing = (description) => [{ call: "unknown", input: { a: 1, description } }];

  test("pauses after four turns, also between calls that bring nothing new, and can be continued", async () => {
    const rig = engineRig({
      replies: [1, 2, 3, 4, 5].flatMap((round) => [[{ call: "read" }], failing(`Try ${round}`)]),
    });
    expect([notices(await rig.run("Go")), rig.requests.length]).toEqual([["repeated_failure"], 8]);
    expect(notices(await rig.run("Continue"))).toEqual([]);
  });

  test("goes on while new calls work in between", async () => {
    const rig = engineRig({
      replies: [1, 2, 3, 4, 5, 6].flatMap((round) => [[{ call: "edit", input: { round } }], failing()]),
    });
    expect([notices(await rig.run("Go")), rig.requests.length]).toEqual([[], 13]);
  });
});

test("a server that is away is waited for over two minutes, however it fails meanwhile", async () => {
  const away = [fault("timeout", { retries: 13 })];
  const rig = engineRig({ replies: [away, ...Array.from({ length: 13 }, () => [fault("timeout")])] });
  expect((await rig.run("Go")).at(-1).payload.reason).toContain("Gave up after 13 retries");
  expect(rig.sleeps.reduce((sum, ms) => sum + ms)).toBe(135_500);
});

test("a notice is given once, and never reaches the model", async () => {
  const notice = { type: "notice", notice: { notice: "small_window", text: "Small." } };
  const rig = engineRig({
    replies: [
      [notice, { call: "a" }],
      [notice, "Done."],
    ],
  });
  expect(notices(await rig.run("Go"))).toEqual(["small_window"]);
  expect(rig.lastContext()).toEqual(["Go", "a", "a ran"]);
});

test("a compaction forbids calls, shows its waits, and keeps what was seen of files", async () => {
  const rig = engineRig({
    window: 1000,
    replies: [[{ call: "a" }, finish("stop", 900)], [fault("timeout", { retries: 13 })], ["Summary."]],
  });
  rig.ports.environment.executeTool = async function* () {
    yield "1%\r100%\n";
    return { status: "completed", file_hashes: { f: "hash" } };
  };
  const stream = await rig.run("Go");
  expect(rig.requests.map((request) => request.forbid_tools)).toEqual([undefined, true, true, undefined]);
  expect(rig.requests[1].context[1].outputs[0].output).toBe("100%\n");
  expect(payloads(stream, "compaction_retry")).toMatchObject([{ retry: { attempt: 1, delay_ms: 500 } }]);
  const trace = rig.log.trace();
  const tail = trace.slice(trace.findIndex(({ payload }) => payload.type === "compaction_begin"));
  expect([...stateOf(tail).seenFiles]).toEqual([["f", "hash"]]);
});

import { expect, test } from "vitest";
import { createMessage } from "@/lib/protocol/messages";
import { checkEventIds, checkOrder, checkTrace } from "./order-checker";

const partial = (event_type, text = "") => [
  { type: "partial_text", event_type, role: "assistant", text },
  "t",
];
const STEPS = {
  begin: () => [{ type: "request_begin" }],
  usage: () => [{ type: "token_usage" }],
  end: () => [{ type: "request_end", status: "completed" }],
  fail: () => [{ type: "request_end", status: "failed" }],
  abort: () => [{ type: "abort" }],
  compact: () => [{ type: "compaction_begin" }],
  start: () => partial("start"),
  delta: (text) => partial("delta", text),
  stop: () => partial("stop"),
  text: (text) => [{ type: "text", role: "assistant", text, stop_reason: "completed" }, "t"],
  call: (tool_call_id) => [{ type: "tool_call", tool_call_id, stop_reason: "completed" }],
  cut: (tool_call_id) => [{ type: "tool_call", tool_call_id, stop_reason: "aborted" }],
  allow: (tool_call_id) => [{ type: "approval_decision", tool_call_id, decision: "allow" }],
  out: (tool_call_id) => [{ type: "tool_call_output", tool_call_id }],
};

function stream(script) {
  return script.split(" ").map((step) => {
    const [name, argument] = step.split(":");
    const [payload, id] = STEPS[name](argument);
    return createMessage(payload, 0, id);
  });
}

test("a stream in order passes, also with a child's messages in between", () => {
  const messages = stream(
    "begin start delta:a delta:b stop text:ab call:A allow:A call:B allow:B out:B cut:C usage end out:A",
  );
  const child = stream("begin usage end").map((message) => ({ ...message, origin: ["child"] }));
  expect(checkOrder(messages.toSpliced(5, 0, ...child))).toEqual([]);
  expect(checkOrder(messages.slice(0, 3), { running: true })).toEqual([]);
});

test.each([
  ["G1", "outside its segment", "begin delta:a fail"],
  ["G1", "starts twice", "begin start start stop text: fail"],
  ["G1", "isn't followed by its complete", "begin start stop fail"],
  ["G1", "without a stop", "begin start delta:a text:a fail"],
  ["G1", "don't add up", "begin start delta:a stop text:b fail"],
  ["G1", "used again", "begin text:a text:a fail"],
  ["G1", "is open before abort", "begin start fail abort"],
  ["G2", "follows no complete call", "begin cut:A allow:A fail"],
  ["G2", "output before its decision", "begin call:A out:A allow:A fail"],
  ["G2", "out of call order", "begin call:A call:B allow:B allow:A out:A out:B fail"],
  ["G3", "has no decision at the end", "begin call:A fail"],
  ["G3", "has no output before request_begin", "begin call:A allow:A fail begin out:A fail"],
  ["G3", "has no output before compaction_begin", "begin call:A allow:A fail compact"],
  ["G3", "second decision", "begin call:A allow:A allow:A out:A fail"],
  ["G3", "second output", "begin call:A allow:A out:A out:A fail"],
  ["G3", "output for A follows no", "begin out:A fail"],
  ["G4", "doesn't follow token_usage", "begin end"],
  ["G4", "isn't followed by request_end", "begin usage text:a fail"],
  ["G5", "has no end", "begin begin fail"],
  ["G5", "didn't begin", "fail"],
  ["G5", "belongs to no request", "text:a"],
])("%s fires: %s", (guarantee, problem, script) => {
  expect(checkOrder(stream(script))).toContainEqual(
    expect.objectContaining({ guarantee, problem: expect.stringContaining(problem) }),
  );
});

test("G6 fires for a Trace that is reordered, short, or holds a partial", () => {
  const [begin, start, stop, text, fail] = stream("begin start stop text: fail");
  const problems = (trace) =>
    checkTrace(trace, [begin, start, stop, text, fail]).map(({ problem }) => problem);
  expect(problems([begin, text, fail])).toEqual([]);
  expect(problems([begin, fail, text])).toEqual([expect.stringContaining("elsewhere")]);
  expect(problems([begin, text])).toEqual([expect.stringContaining("lacks")]);
  expect(problems([begin, start])).toEqual([expect.stringContaining("doesn't belong")]);
});

test("G7 fires for ids that don't rise, and not for ids that skip", () => {
  expect(checkEventIds([0, 4, 9])).toEqual([]);
  expect(checkEventIds([1, 2, 2])).toMatchObject([{ guarantee: "G7", index: 2 }]);
});

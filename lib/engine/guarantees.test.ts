import { expect, test } from "vitest";
import { ALLOW, engineRig, fault, outline, payloads } from "@/lib/testing/engine-rig";
import { MemoryLog } from "@/lib/testing/memory-log";
import { call, gate, startProvider } from "@/lib/testing/mock-provider";
import { endpointOf } from "@/lib/testing/wire";
import { streamFrom } from "../providers/stream";

test("two allowed calls give the documented sequence, line for line, through the real adapter", async () => {
  const provider = await startProvider();
  const [quickMayEnd, requestMayEnd, slowMayEnd] = [gate(), gate(), gate()];
  provider.script(
    "Go",
    [{ think: "Hm." }, "Both.", call("slow", {}), call("quick", {}), requestMayEnd],
    ["Done."],
  );
  const after = (opened, text) =>
    async function* () {
      await opened;
      yield text;
    };
  const rig = engineRig({
    tools: { slow: after(slowMayEnd, "A"), quick: after(quickMayEnd, "B") },
    llm: (request, signal) =>
      streamFrom(
        endpointOf("openai-chat", { base_url: provider.url }),
        { ...request, info: {}, images: new Map() },
        signal,
      ),
  });
  const run = rig.run("Go");
  await rig.until("approval_decision", 2);
  expect(rig.started).toEqual(["slow", "quick"]);
  quickMayEnd.open();
  await rig.until("tool_call_output");
  requestMayEnd.open();
  await rig.until("request_end");
  slowMayEnd.open();

  const stream = await run;
  const letter = new Map(
    payloads(stream, "tool_call").map(({ tool_call_id }, index) => [tool_call_id, "AB"[index]]),
  );
  const lines = stream.map(({ payload }) =>
    [payload.type, letter.get(payload.tool_call_id)].join(" ").trim(),
  );
  expect(lines.filter((line, index) => line !== lines[index - 1]).slice(0, 18)).toEqual(
    `request_begin
     partial_thinking, thinking
     partial_text, text
     partial_tool_call A, tool_call A, approval_decision A
     partial_tool_call B, tool_call B, approval_decision B
     partial_tool_call_output B, tool_call_output B
     token_usage, request_end
     partial_tool_call_output A, tool_call_output A
     request_begin`.split(/[,\n]\s*/),
  );
  expect(provider.requests[1].messages.slice(-2)).toEqual([
    { role: "tool", tool_call_id: "id_0", content: "A" },
    { role: "tool", tool_call_id: "id_1", content: "B" },
  ]);
  expect(provider.complaints).toEqual([]);
  provider.close();
});

test("G1: a segment is start, deltas and stop, and then the message that they add up to", async () => {
  const pieces = ["a", "\ud83d", "\ude00", "\0"].map((piece) => ({ type: "delta", block: 9, piece }));
  const stream = await engineRig({ replies: [[{ type: "open", block: 9, kind: "text" }, ...pieces]] }).run(
    "Go",
  );
  const segment = stream.filter(({ id }) => id === stream[1].id).map(({ payload }) => payload);
  expect(segment.map((payload) => payload.event_type ?? "whole").join(" ")).toMatch(
    /^start( delta)+ stop whole$/,
  );
  expect(
    segment
      .slice(0, -1)
      .map(({ text }) => text)
      .join(""),
  ).toBe("a😀\0");
  expect(segment.at(-1).text).toBe("a😀\0");
});

test("G2: calls are decided one at a time in call order, while the reply is read on", async () => {
  const asked = [];
  const answer = gate();
  const rig = engineRig({ replies: [[call("write"), call("read"), call("erase"), "More."]] });
  const run = rig.run("Go", {
    policy: ({ name }) => (name === "read" ? ALLOW : undefined),
    async approve({ payload }) {
      asked.push(payload.name);
      await answer;
      return payload.name === "write"
        ? { decision: "allow", by: "user" }
        : { decision: "deny", by: "user", reason: "Keep it." };
    },
  });
  await rig.until("request_end");
  expect([asked, rig.started]).toEqual([["write"], []]);
  answer.open();
  expect(payloads(await run, "approval_decision").map(({ by, decision }) => `${decision} by ${by}`)).toEqual([
    "allow by user",
    "allow by mode",
    "deny by user",
  ]);
  expect(rig.lastContext().slice(-3)).toEqual([
    "write ran",
    "read ran",
    "Tool call denied by user. Keep it.",
  ]);
});

test("G3: every whole call gets one decision and one output, and a cut-off call gets neither", async () => {
  const tools = {
    throws() {
      throw new Error("It broke.");
    },
    silent: () => [],
  };
  const rig = engineRig({
    tools,
    replies: [[call("unknown"), call("throws"), call("silent"), call("cut", '{"a":')]],
  });
  const stream = await rig.run("Go");
  expect(payloads(stream, "tool_call").map(({ stop_reason }) => stop_reason)).toEqual([
    "completed",
    "completed",
    "completed",
    "malformed",
  ]);
  expect(payloads(stream, "approval_decision").map(({ by }) => by)).toEqual(["engine", "mode", "mode"]);
  expect(rig.lastContext()).toEqual([
    "Go",
    "unknown",
    "throws",
    "silent",
    "There is no such tool.",
    "It broke.",
    "[no output]",
    expect.stringContaining("Your call to cut did not run"),
  ]);
});

test("G4: usage comes right before the end of a completed request, estimated if need be", async () => {
  const rig = engineRig({ replies: [[call("read")], ["Twelve chars", { type: "finish", reason: "stop" }]] });
  const stream = await rig.run("Go");
  expect(outline(stream).slice(-2)).toEqual(["token_usage", "request_end:completed"]);
  const [reported, estimated] = payloads(stream, "token_usage");
  expect(reported.estimated).toBeUndefined();
  expect(estimated).toMatchObject({
    estimated: true,
    request: { output: 3 },
    session: { total: 100 + estimated.request.total },
  });
});

test("G5: only a completed request enters the context as a turn", async () => {
  const rig = engineRig({ replies: [["Lost", fault("timeout")], ["Kept"], ["Failed", fault("permanent")]] });
  for (const text of ["One", "Two", "Three"]) await rig.run(text);
  expect(rig.requests.at(-1).context.map((item) => item.source ?? item.parts[0].text)).toEqual([
    "prompt",
    "turn_retried",
    "Kept",
    "prompt",
    "turn_aborted",
    "prompt",
  ]);
});

test("G6: the Trace is the stream without partials and children, plus prompts and its meta", async () => {
  const rig = engineRig({
    replies: { Go: [[call("run_subagent", { prompt: "Child" })]], Child: [["Found."]] },
  });
  const stream = await rig.run("Go");
  const [meta, first, ...rest] = rig.log.trace();
  expect([meta.payload.type, first.payload.text]).toEqual(["session_meta", "Go"]);
  expect(rest).toEqual(stream.filter(({ origin, payload }) => !origin && !payload.event_type));
  const child = rig.log.trace(payloads(stream, "subagent")[0].session_id);
  expect(outline(child)).toEqual([
    "session_meta",
    "text",
    "request_begin",
    "text",
    "token_usage",
    "request_end:completed",
  ]);
  expect(payloads(stream, "text").map(({ text }) => text)).toEqual(["Found.", "Done."]);
});

test("G8: nothing is yielded, and no tool starts, before it is committed", async () => {
  const [reached, commit] = [gate(), gate()];
  const log = new MemoryLog();
  const append = log.append.bind(log);
  log.append = async (entries) => {
    if (entries.some(({ message }) => message.payload.type === "approval_decision")) {
      reached.open();
      await commit;
    }
    await append(entries);
  };
  const rig = engineRig({ log, replies: [["Text", call("write")]] });
  const run = rig.run("Go");
  await reached;
  await new Promise(setImmediate);
  expect(rig.started).toEqual([]);
  expect(rig.stream).toEqual(log.seenBy("run"));
  commit.open();
  await run;
  expect(rig.started).toEqual(["write"]);
});

import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import { LIMITS } from "@/lib/protocol/limits";
import { addRule } from "@/lib/store/configuration/rules";
import { answerApproval } from "@/lib/store/directives/answers";
import { submitPrompt } from "@/lib/store/directives/prompts";
import { beginCompaction, changeSettings, requestStop } from "@/lib/store/directives/tasks";
import { retireInstance } from "@/lib/store/instances/leases";
import { payloads, prompt } from "@/lib/testing/engine-rig";
import { call, gate } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";

// These tests write to the store directly, so no signal follows: it is as if every NOTIFY were lost.

const READ = call("read_file", { file_path: "a" });

async function startChat() {
  const { weft, provider } = await bootWithProvider();
  const { id } = await asOperator(weft).create({ approval_mode: "always-ask" });
  const history = async () => (await weft.records.history(id, {})).json();
  const until = async (isReached) => {
    await expect.poll(async () => isReached(await history())).toBeTruthy();
    return history();
  };
  return {
    id,
    weft,
    db: weft.services.db,
    provider,
    until,
    send: (key, ...replies) =>
      asOperator(weft).submit(id, { input: [{ type: "text", text: provider.script(key, ...replies) }] }),
    idle: async () => (await until(({ state }) => state === "idle")).messages,
  };
}

test("a compaction by hand that was handed over before it began is carried out, once", async () => {
  const { id, db, send, idle } = await startChat();
  await send("Hello", ["Hi"], ["The summary"]);
  await idle();

  const other = crypto.randomUUID();
  await beginCompaction(db, id, other);
  await retireInstance(db, other);
  expect(payloads(await idle(), "compaction_end")).toMatchObject([{ reason: "manual", status: "completed" }]);
});

test("an answer, a new mode and a Stop each reach a task that waits", async () => {
  const { id, db, send, until, idle } = await startChat();
  await send("Read", [READ], [READ], ["Waiting", new Promise(() => {})]);
  const toolCallId = (await until(({ approvals }) => approvals[0])).approvals[0].tool_call.payload
    .tool_call_id;
  await answerApproval(db, id, { toolCallId, verdict: { decision: "allow", by: "user" } });
  await until(({ approvals }) => approvals[0] && approvals[0].tool_call.payload.tool_call_id !== toolCallId);
  await changeSettings(db, id, { approval_mode: "deny-all" });
  await until(({ partials }) => JSON.stringify(partials).includes("Waiting"));
  const user = { id: crypto.randomUUID(), name: "Bo" };
  await requestStop(db, id, user);
  const messages = await idle();
  expect(payloads(messages, "approval_decision")).toMatchObject([
    { by: "user" },
    { by: "mode", code: "denied_by_mode" },
  ]);
  expect(messages.at(-1).payload).toMatchObject({ type: "abort", code: "stopped", user });
});

test("a revoked rule approves no further call", async () => {
  const { db, send, until } = await startChat();
  await addRule(db, { user_id: OPERATOR_ID }, { tool: "read_file", command_prefix: null, network: false });
  const revoked = gate();
  const piece = (fields) => (response) =>
    response.write(
      `data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [{ index: 0, function: fields }] } }] })}\n\n`,
    );
  await send(
    "Read",
    [READ],
    [piece({ name: "read_file", arguments: '{"file_path":"half' }), revoked, piece({ arguments: '"}' })],
  );
  await until(({ partials }) => JSON.stringify(partials).includes("half"));
  await db.execute(sql`delete from rules`);
  revoked.open();
  const { messages } = await until(({ approvals, state }) => approvals[0] || state === "idle");
  expect([payloads(messages, "tool_call").length, payloads(messages, "approval_decision")]).toMatchObject([
    2,
    [{ by: "rule" }],
  ]);
});

test("a steer that is stored before a reply ends joins that task", async () => {
  const { id, db, provider, send, idle } = await startChat();
  const steered = gate();
  await send("First", [steered, "One"], ["Two"]);
  await expect.poll(() => provider.requests).toHaveLength(1);
  await submitPrompt(
    db,
    id,
    { id: "s", input: [prompt("More").payload], files: [], source: "person", whenBusy: "steer" },
    "",
  );
  steered.open();
  expect(payloads(await idle(), "text")).toMatchObject([
    { text: "First" },
    { text: "One" },
    { text: "More", steer: true },
    { text: "Two" },
  ]);
});

test("a chat takes only so many waiting prompts", async () => {
  const { id, db, weft, send } = await startChat();
  await send("Busy", [new Promise(() => {})]);
  await db.execute(sql`
    insert into directives select ${id}, 'prompt', number, number, 'waiting', 'queue', '{"input":[]}'
    from generate_series(2, ${LIMITS.waitingPrompts}::int) as number`);
  const queue = () =>
    asOperator(weft).submit(id, { input: [{ type: "text", text: "More" }], when_busy: "queue" });
  expect(await queue()).toMatchObject({ status: "waiting" });
  await expect(queue()).rejects.toMatchObject({ status: 429, code: "too_many_prompts" });
  await db.execute(sql`delete from directives where status = 'waiting' and key <> '2'`);
  await db.execute(
    sql`update directives set body = repeat(' ', ${LIMITS.waitingPromptBytes}::int) || body where key = '2'`,
  );
  await expect(queue()).rejects.toThrow("16 MB");
});

import { expect, test } from "vitest";
import { answerApproval } from "@/lib/store/commands/answers";
import { beginCompaction } from "@/lib/store/commands/tasks";
import { retireInstance } from "@/lib/store/instances/leases";
import { call } from "@/lib/testing/mock-provider";
import { bootWithProvider } from "@/lib/testing/runtime";

async function chatOn(weft) {
  const { id } = (await weft.chats.create({ approval_mode: "always-ask" })).session;
  const history = async () => (await weft.records.history(id, {})).json();
  return {
    id,
    history,
    send: (text) => weft.tasks.submit(id, { input: [{ type: "text", text }] }),
    idle: () => expect.poll(async () => (await history()).state).toBe("idle"),
  };
}

test("a compaction by hand that was handed over before it began is carried out, once", async () => {
  const { weft, provider } = await bootWithProvider();
  const chat = await chatOn(weft);
  await chat.send(provider.script("Hello", ["Hi"], ["The summary"]));
  await chat.idle();

  const other = crypto.randomUUID();
  await beginCompaction(weft.services.db, chat.id, other);
  await retireInstance(weft.services.db, other);
  await chat.idle();
  const ends = (await chat.history()).messages.filter(({ payload }) => payload.type === "compaction_end");
  expect(ends).toMatchObject([{ payload: { reason: "manual", status: "completed" } }]);
});

test("an answer whose signal was lost reaches the task all the same", async () => {
  const { weft, provider } = await bootWithProvider();
  const chat = await chatOn(weft);
  await chat.send(provider.script("Read", [call("read_file", { file_path: "a" })], ["Done"]));
  await expect.poll(async () => (await chat.history()).approvals).toHaveLength(1);

  const toolCallId = (await chat.history()).approvals[0].tool_call.payload.tool_call_id;
  await answerApproval(weft.services.db, chat.id, { toolCallId, verdict: { decision: "allow", by: "user" } });
  await chat.idle();
  expect((await chat.history()).messages.map(({ payload }) => payload.text)).toContain("Done");
});

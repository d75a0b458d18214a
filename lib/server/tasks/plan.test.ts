import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatIn, exec } from "@/lib/testing/chats";
import { repositoryWith } from "@/lib/testing/copies";
import { COMPACTION, call } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { decideAutomatically } from "@/lib/tools/pipeline/policy";

const write = (file_path) => call("write_file", { file_path, content: "x" });
const propose = (plan) => call("propose_plan", { plan });

async function planning() {
  const running = await bootWithProvider();
  const chat = await chatIn(running, { workspace: repositoryWith({ "a.txt": "a" }), approval_mode: "plan" });
  const as = asOperator(running.weft);
  return {
    ...running,
    chat,
    as,
    has: (path) => existsSync(join(chat.workspace, path)),
    mode: async () => (await as.read(chat.id)).session.approval_mode,
    answer: async (given) => as.answer(chat.id, (await chat.pending()).tool_call.payload.tool_call_id, given),
  };
}

test.runIf(await hasSandbox())(
  "while planning, what reads runs unasked, and each way to write fails and says why",
  async () => {
    const { chat, has, provider } = await planning();
    const prompt = provider.script("Write it.", [write("b")], ["Refused."]);
    await chat.run(
      [call("read_file", { file_path: "a.txt" }), exec("cat a.txt")],
      [write("b"), exec("touch b"), exec("touch b", { access: "full" }), exec("touch b", { access: "host" })],
      [call("run_subagent", { prompt })],
    );
    const outputs = (await chat.outputs()).map(({ stop_reason, output }) => [
      stop_reason,
      /\bplan\b/.test(output),
    ]);
    expect(outputs).toEqual([
      ...Array(2).fill(["completed", false]),
      ...Array(5).fill(["failed", true]),
      ["completed", false],
    ]);
    expect(has("b")).toBe(false);
  },
);

test("a plan is sent back, then edited and accepted, and the same task goes on in the chosen mode and keeps it past a summary", async () => {
  const { chat, as, has, mode, answer, provider } = await planning();
  await chat.start([propose("1. Delete all")], [propose("1. Write b")], [write("c")]);
  await answer({ decision: "deny", reason: "Be gentler." });
  await expect.poll(() => provider.requests.length).toBe(2);
  expect([provider.requests[1].messages.at(-1).content.includes("Be gentler."), await mode()]).toEqual([
    true,
    "plan",
  ]);

  await answer({ decision: "allow", mode: "auto", answer: "1. Write c" });
  await chat.idle();
  expect([has("c"), await mode()]).toEqual([true, "auto"]);
  expect(provider.requests.map(({ tools }) => JSON.stringify(tools).includes("propose_plan"))).toEqual([
    true,
    true,
    false,
    false,
  ]);

  expect(provider.requests[2].messages.at(-1).content).toContain("The mode is auto.");

  provider.script(COMPACTION, ["<summary>Wrote a file.</summary>"]);
  await as.compact(chat.id);
  await chat.idle();
  await chat.run();
  const context = JSON.stringify(provider.requests.at(-1).messages);
  expect([context.includes("accepted:\\n1. Write c"), context.includes("Delete all")]).toEqual([true, false]);
});

test("an accepted plan without a mode goes on asking, and no other answer takes a mode", async () => {
  const { chat, mode, answer } = await planning();
  await chat.start([propose("1. Write b")], [write("b")]);
  await answer({ decision: "allow" });
  await expect.poll(async () => (await chat.pending()).tool_call.payload.name).toBe("write_file");
  await expect(answer({ decision: "allow", mode: "allow-all" })).rejects.toThrow("mode goes with");
  expect(await mode()).toBe("ask-writes");
});

test("no mode accepts a plan in a person's place", () => {
  expect(decideAutomatically("propose_plan", { speaks: "asks" }, "allow-all", [])).toBeUndefined();
});

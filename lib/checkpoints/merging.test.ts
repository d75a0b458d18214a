import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { chatIn, exec } from "@/lib/testing/chats";
import { chatInCopy, refusalOf, repositoryWith } from "@/lib/testing/copies";
import { call } from "@/lib/testing/mock-provider";
import { asOperator, startRuntime } from "@/lib/testing/runtime";
import { numbered, read } from "@/lib/testing/texts";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";

const running = await startRuntime();
afterAll(running.close);
const sandboxed = test.runIf(await hasSandbox());

const edit = (line, text) =>
  call("edit_file", { file_path: "a.txt", old_string: `line ${line}\n`, new_string: `${text}\n` });
const callIds = async (chat) => (await chat.payloads("tool_call")).map(({ tool_call_id }) => tool_call_id);

async function chatWith(isolation, files) {
  const project = repositoryWith(files);
  return isolation === "copy"
    ? chatInCopy(running, project)
    : Object.assign(await chatIn(running, { workspace: project }), { root: project });
}

test.each(["none", "copy"])(
  "with the isolation %s, an undo and its redo keep other lines, and stop at the same line",
  async (isolation) => {
    const chat = await chatWith(isolation, { "a.txt": numbered() });
    const set = (lines) => writeFileSync(join(chat.root, "a.txt"), numbered(lines));
    const task = await chat.run([edit(5, "first")]);
    set({ 5: "first", 30: "between" });
    await chat.run([exec("sed -i 's/^line 10$/second/' a.txt")]);
    set({ 5: "first", 10: "second", 30: "between", 50: "after" });

    const undone = await chat.undo(task);
    expect([undone.changes, read(chat.root, "a.txt")]).toMatchObject([
      [{ merged: true }],
      numbered({ 30: "between", 50: "after" }),
    ]);
    set({ 30: "between", 50: "after", 55: "again" });
    await chat.redo(undone);
    expect(read(chat.root, "a.txt")).toBe(
      numbered({ 5: "first", 10: "second", 30: "between", 50: "after", 55: "again" }),
    );
    set({ 5: "mine", 10: "second" });
    expect(await refusalOf(chat.undo(task))).toEqual(["conflict", "a.txt"]);
    expect(read(chat.root, "a.txt")).toBe(numbered({ 5: "mine", 10: "second" }));
  },
);

test("one call is taken back alone, a subagent's with all that it did, and the task's undo then takes the rest", async () => {
  const chat = await chatWith("none", { "a.txt": numbered() });
  const prompt = running.provider.script(
    "Edit for me.",
    [edit(40, "child")],
    [edit(45, "child")],
    ["Edited."],
  );
  const task = await chat.run(
    [edit(5, "first")],
    [exec("sed -i 's/^line 20$/second/' a.txt; touch made")],
    [call("run_subagent", { prompt })],
    [edit(6, "next to the first")],
  );
  const [first, second, subagent] = await callIds(chat);
  const undoCall = (tool_call_id) => chat.undo(undefined, { tool_call_id });

  const undone = await undoCall(second);
  await undoCall(subagent);
  expect([read(chat.root, "a.txt"), read(chat.root, "made")]).toEqual([
    numbered({ 5: "first", 6: "next to the first" }),
    undefined,
  ]);
  expect((await undoCall(second)).undo_id).toBeNull();
  expect(await refusalOf(undoCall(first))).toEqual(["conflict", "a.txt"]);
  expect(await refusalOf(undoCall("call_unknown"))).toEqual(["not_found"]);
  const place = {
    id: chat.id,
    workspace: await running.weft.access.folderFor(asOperator(running.weft).person, chat.root),
  };
  expect((await running.weft.changes.review(place, {})).changes).toMatchObject([
    { path: "a.txt", lines_added: 2 },
  ]);

  await chat.redo(undone);
  expect(read(chat.root, "a.txt")).toBe(numbered({ 5: "first", 6: "next to the first", 20: "second" }));
  await chat.undo(task);
  expect([read(chat.root, "a.txt"), read(chat.root, "made")]).toEqual([numbered(), undefined]);
});

test("of two commands that ran at once neither is taken back unasked, but a file tool beside them is", async () => {
  const chat = await chatWith("none", { "a.txt": numbered() });
  const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.02; done`;
  await chat.run([
    exec(`${waitFor("go")}; touch one; ${waitFor("two")}`),
    exec(`${waitFor("one")}; touch two`),
    // An agent's own file tools would wait for its commands.
    call("run_subagent", {
      prompt: running.provider.script(
        "Say go.",
        [call("write_file", { file_path: "go", content: "" })],
        ["Said."],
      ),
    }),
  ]);
  const [, two, , written] = (await chat.payloads("tool_call")).map(({ tool_call_id }) => tool_call_id);
  expect((await refusalOf(chat.undo(undefined, { tool_call_id: two })))[0]).toBe("conflict");
  expect((await chat.undo(undefined, { tool_call_id: written })).changes).toMatchObject([
    { path: "go", status: "deleted" },
  ]);
});

sandboxed.each(["none", "copy"])(
  "with the isolation %s, twenty steps are searched in seven runs, which see nothing of each other",
  async (isolation) => {
    const chat = await chatWith(isolation, { "a.txt": numbered(), "node_modules/dep/index.js": "dep\n" });
    const steps = Array.from({ length: 20 }, (_, index) => [
      index === 12 ? exec("sed -i 's/^line 13$/broken/' a.txt") : edit(index + 1, `step ${index}`),
    ]);
    await chat.run(...steps.slice(0, 10));
    const task = await chat.run(...steps.slice(10));
    const before = snapshot(chat.root);
    async function search(cmd) {
      await asOperator(running.weft).bisect(chat.id, { cmd });
      await expect.poll(async () => (await running.weft.bisections.read(chat.id)).state).toBe("ended");
      return running.weft.bisections.read(chat.id);
    }

    const cmd = `cd ${chat.workspace} && mkdir ran /tmp/ran node_modules/dep/ran && ! grep broken a.txt`;
    const found = await search(cmd);
    expect(found).toMatchObject({
      verdict: "found",
      steps: 20,
      tool_call_id: (await callIds(chat))[12],
      task_id: task,
      call: { name: "exec_command" },
    });
    expect([found.runs <= 7, found.output, found.prompt]).toEqual([
      true,
      "broken\n[exit code 1]",
      expect.stringContaining("Task number"),
    ]);
    expect(await search("false")).toMatchObject({
      verdict: "failed_from_start",
      runs: 2,
      tool_call_id: null,
    });
    expect(snapshot(chat.root)).toEqual(before);

    await chat.undo(undefined, { tool_call_id: found.tool_call_id, force: true });
    expect(await search(cmd)).toMatchObject({ verdict: "passes_now", runs: 2, steps: 19 });
  },
);

sandboxed(
  "a search starts from the last pass of a test that the agent wrote, and says when others may be to blame",
  async () => {
    const chat = await chatWith("none", { "a.txt": numbered() });
    async function search(cmd) {
      await asOperator(running.weft).bisect(chat.id, { cmd });
      await expect.poll(async () => (await running.weft.bisections.read(chat.id)).state).toBe("ended");
      return running.weft.bisections.read(chat.id);
    }
    const cmd = 'sh "t.sh"';
    await chat.run(
      [exec("echo '! grep broken a.txt' > t.sh")],
      [exec(cmd)],
      [edit(5, "fine")],
      [edit(20, "broken")],
      [edit(40, "later")],
    );
    expect(await search(cmd)).toMatchObject({ verdict: "found", tool_call_id: (await callIds(chat))[3] });

    writeFileSync(join(chat.root, "a.txt"), numbered({ 5: "fine", 6: "evil", 20: "broken", 40: "later" }));
    expect((await search("! grep evil a.txt")).message).toMatch(/step 2 of 4.*same lines of a.txt later/);
  },
);

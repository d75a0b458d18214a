import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { freshInstallation } from "@/lib/testing/databases";
import { call, gate } from "@/lib/testing/mock-provider";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";
import { ChatApi, payloads, poll } from "../support/api-client";
import { expect, test } from "../support/fixtures";
import { exec, folderWith, runTask, shell, write } from "../support/undo";

const allowed = (workspace) => ({ workspace, approval_mode: "allow-all" });
const waitFor = (name) => `touch ${name}.began; until test -e ${name}.go; do sleep 0.05; done`;
/** An agent's own file tools wait for its commands, so calls beside one come from a subagent. */
const beside = (provider, calls) =>
  call("run_subagent", { prompt: provider.script("A helper's calls", calls, ["Done."]) });
const began = (root, name) => poll(() => existsSync(join(root, `${name}.began`))).toBe(true);

test("a command that begins while another runs gets a checkpoint and protection of its own", async ({
  api,
  provider,
}) => {
  test.skip(!(await hasSandbox()));
  const root = folderWith("mkdir api; touch api/pyvenv.cfg api/main.py");
  const chat = await api.chat({ workspace: root, approval_mode: "auto" });
  const later = gate();
  const second = [
    write("tmp", "x"),
    exec("ls /proc/self/fd | wc -l; rm -rf tmp big lib api; touch first.go"),
  ];
  const { task } = await chat.send(
    provider.script("Together", [exec(waitFor("first")), later, beside(provider, second)]),
  );
  await began(root, "first");
  shell(root, "truncate -s 51M big; git init -q lib");
  later.open();
  expect(payloads(await chat.idle(), "tool_call_output").map(({ output }) => output)).toContainEqual(
    expect.stringMatching(/^4\n/),
  );
  expect((await chat.ok("GET", "/changes")).changes.map(({ path }) => path)).toEqual([
    "api/main.py",
    "api/pyvenv.cfg",
    "first.began",
    "first.go",
    "lib",
  ]);
  await chat.ok("POST", "/undo", { task_id: task.id });
  expect([readdirSync(root), readdirSync(join(root, "lib")), readdirSync(join(root, "api"))]).toEqual([
    ["api", "big", "lib"],
    [".git"],
    ["main.py", "pyvenv.cfg"],
  ]);
});

test("a command lists its own changes, and not those of a file tool beside it", async ({ api, provider }) => {
  const root = folderWith("true");
  const chat = await api.chat(allowed(root));
  const [later, calls] = [gate(), [write("notes/a.txt", "a"), write("both.txt", "b\n"), write("own.go", "")]];
  await chat.send(
    provider.script("Beside", [
      exec(`${waitFor("own")}; echo c >> both.txt`),
      later,
      beside(provider, calls),
    ]),
  );
  await began(root, "own");
  later.open();
  const lists = payloads(await chat.idle(), "tool_call_output").flatMap(
    ({ changes }) => changes?.map(({ path, status }) => `${status} ${path}`).join() ?? [],
  );
  expect(lists.toSorted()).toEqual([
    "added both.txt",
    "added notes/a.txt",
    "added own.go",
    "modified both.txt,added own.began",
  ]);
});

test("another chat's file stays its own: from a subfolder, after that chat is deleted, and while its command runs", async ({
  api,
  provider,
}) => {
  const root = folderWith("mkdir sub");
  const [chat, gone, running] = [
    await api.chat(allowed(root)),
    await api.chat(allowed(join(root, "sub"))),
    await api.chat(allowed(root)),
  ];
  const { task } = await chat.send(provider.script("Own", [exec(waitFor("own"))]));
  await began(root, "own");
  await runTask(gone, provider, [write("theirs", "x")]);
  await gone.ok("DELETE", "");
  await running.send(provider.script("Other", [exec(waitFor("other"))]));
  await began(root, "other");
  shell(root, "touch own.go");
  await chat.idle();

  const conflicts = async () => (await chat.call("POST", "/undo", { task_id: task.id })).json.error.paths;
  expect(await conflicts()).toEqual(["other.began", "own.began", "own.go"]);
  await running.ok("POST", "/abort");
  await running.idle();
  expect(await conflicts()).toEqual(["other.began", "own.go"]);
});

test("what changed and wasn't saved is named on the call and in the preview", async ({ api, provider }) => {
  const chat = await api.chat(allowed(folderWith("truncate -s 51M big untouched")));
  const task_id = await runTask(chat, provider, [exec("gzip -1 big")]);
  expect(payloads((await chat.history()).messages, "tool_call_output")).toMatchObject([
    { not_undoable: ["big"], task_changes: { files: 1, not_undoable: 1 } },
  ]);
  expect((await chat.ok("POST", "/undo", { task_id, dry_run: true })).not_covered).toMatchObject([
    { path: "big", changed: true },
    { path: "big.gz", code: "only_copy" },
  ]);
});

test("undos are redone newest first, and hold in a version that is cut off before them", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const tasks = [
    await runTask(chat, provider, [write("a", "1")]),
    await runTask(chat, provider, [write("a", "2")]),
  ];
  const undos = [];
  for (const task_id of tasks.toReversed()) undos.push((await chat.ok("POST", "/undo", { task_id })).undo_id);
  expect((await chat.call("POST", "/redo", { undo_id: undos[0], force: true })).json.error.code).toBe(
    "later_undo",
  );

  const before = (await chat.history()).messages.find(({ payload }) => payload.task_id === tasks[1]).id;
  const version = new ChatApi(api, (await chat.ok("POST", "/fork", { before, as_version: true })).session.id);
  expect([
    payloads(await version.idle(), "undo"),
    (await version.ok("GET", "/changes")).changes,
  ]).toMatchObject([[{ undo_id: undos[1] }], []]);
  for (const undo_id of undos.toReversed()) await chat.ok("POST", "/redo", { undo_id });
  expect(snapshot(chat.workspace)).toEqual({ a: "file 644 2" });
});

test("the cap never takes the newest task's undo, and a forced undo overwrites only what it can keep", async ({
  startServer,
  provider,
}) => {
  const { api } = await startServer({ ...(await freshInstallation()), WEFT_CHECKPOINT_MB: "2" });
  const root = folderWith("echo p > p; head -c 900K /dev/urandom > a");
  const before = snapshot(root);
  const chat = await api.chat(allowed(root));
  const rewrite = [exec("head -c 900K /dev/urandom > a")];
  const task_id = await runTask(chat, provider, [exec("rm p")], rewrite, rewrite, rewrite);
  shell(root, "head -c 3M /dev/urandom > p");
  expect((await chat.call("POST", "/undo", { task_id, force: true })).json.error).toMatchObject({
    code: "blocked",
    paths: ["p"],
  });
  shell(root, "rm p");
  await chat.ok("POST", "/undo", { task_id });
  expect(snapshot(root)).toEqual(before);
});

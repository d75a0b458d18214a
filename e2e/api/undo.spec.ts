import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { SHORT_LEASE } from "@/lib/testing/server";
import { snapshot } from "@/lib/testing/trees";
import { ChatApi, payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";
import { exec, folderWith, runTask, shell, write } from "../support/undo";

const allowed = (workspace) => ({ workspace, approval_mode: "allow-all" });
const listed = ({ changes }) => changes.map(({ path, status }) => `${status} ${path}`);
const read = (root, path) => readFileSync(join(root, path), "utf8");

test("what tools, commands and subagents change is listed, diffed, undone and redone, and the model is told", async ({
  api,
  provider,
}) => {
  const root = folderWith(`
    git init -q; echo .env > .gitignore; echo KEY=1 > .env; printf 'one\\ntwo\\n' > a.txt; printf '\\0\\1' > b.bin
    echo x > run.sh; ln -s a.txt link; mkdir empty node_modules; echo m > node_modules/m.js; truncate -s 51M big`);
  const covered = () => Object.fromEntries(Object.entries(snapshot(root)).filter(([path]) => path !== "big"));
  const before = covered();
  const chat = await api.chat(allowed(root));
  provider.script("Child's job", [write("deep/er/child.txt", "c\n")]);
  const task_id = await runTask(
    chat,
    provider,
    [call("edit_file", { file_path: "a.txt", old_string: "two", new_string: "2\n3" })],
    [
      exec(
        `rm .env; echo y >> b.bin; chmod +x run.sh; ln -sfn b.bin link; rmdir empty; mkdir fresh; touch $'odd\\n\\xff'`,
      ),
    ],
    [call("run_subagent", { prompt: "Child's job" })],
  );
  const after = covered();
  const [edited, commanded] = payloads((await chat.history()).messages, "tool_call_output");
  expect(edited).toMatchObject({
    changes: [{ path: "a.txt", lines_added: 2, lines_removed: 1 }],
    diff: expect.stringContaining("+3"),
  });
  expect(commanded.changes).toHaveLength(7);

  const review = await chat.ok("GET", `/changes?task_id=${task_id}`);
  expect(listed(review)).toEqual([
    "deleted .env",
    "modified a.txt",
    "modified b.bin",
    "added deep/er/child.txt",
    "deleted empty",
    "added fresh",
    "modified link",
    "added odd\n\udcff",
    "modified run.sh",
  ]);
  expect(review.not_covered.map(({ path, code }) => `${path} ${code}`).sort()).toEqual([
    ".git git",
    "big too_large",
    "node_modules rebuilt",
  ]);
  expect((await chat.ok("GET", "/changes")).changes).toEqual(review.changes);
  expect(await chat.ok("GET", "/changes/diff?path=a.txt")).toEqual({
    diff: "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,3 @@\n one\n-two\n+2\n+3\n",
    truncated: false,
  });

  const live = await chat.watch();
  expect((await chat.ok("POST", "/undo", { task_id, dry_run: true })).changes).toHaveLength(9);
  expect(covered()).toEqual(after);
  const [first, second] = await Promise.all([1, 2].map(() => chat.ok("POST", "/undo", { task_id })));
  const undo_id = first.undo_id ?? second.undo_id;
  expect([
    covered(),
    first.changes.length + second.changes.length,
    (await chat.ok("GET", "/changes")).changes,
  ]).toEqual([before, 9, []]);
  await live.until('"type":"undo"');
  expect(await chat.ok("GET", "/trace")).toContain(undo_id);
  await runTask(chat, provider);
  expect(JSON.stringify(provider.requests.at(-1).messages)).toMatch(/files_restored.*a\.txt\\" was put back/);

  for (const _ of [1, 2]) await chat.ok("POST", "/redo", { undo_id });
  expect([covered(), (await chat.ok("GET", "/changes")).changes]).toEqual([after, review.changes]);
});

test("someone else's change is a conflict, since or between tasks; force overwrites it and redo brings it back", async ({
  api,
  provider,
}) => {
  const root = folderWith("echo 0 | tee since between own theirs");
  const chat = await api.chat(allowed(root));
  const quiet = await runTask(chat, provider);
  const task_id = await runTask(chat, provider, [exec("echo 1 | tee since between own")]);
  shell(root, "echo person >> between");
  await runTask(chat, provider, [exec("echo 2 >> between")]);
  await runTask(await api.chat(allowed(root)), provider, [
    ...["since", "theirs"].map((file_path) => call("read_file", { file_path })),
    write("since", "other chat"),
    write("theirs", "other chat"),
  ]);
  const latest = snapshot(root);

  const refused = await chat.call("POST", "/undo", { task_id });
  expect([refused.status, refused.json.error, snapshot(root)]).toMatchObject([
    409,
    { code: "conflict", paths: ["between", "since"] },
    latest,
  ]);
  expect((await chat.ok("GET", "/changes")).changes.map(({ conflict }) => conflict)).toEqual([
    true,
    false,
    true,
  ]);
  expect(listed(await chat.ok("POST", "/undo", { task_id, paths: ["./own"] }))).toEqual(["modified own"]);

  const { undo_id } = await chat.ok("POST", "/undo", { task_id: quiet, force: true });
  expect(["since", "between", "theirs"].map((path) => read(root, path))).toEqual([
    "0\n",
    "0\n",
    "other chat",
  ]);
  shell(root, "echo again > since");
  expect((await chat.call("POST", "/redo", { undo_id })).json.error.paths).toEqual(["since"]);
  await chat.ok("POST", "/redo", { undo_id, force: true });
  expect(snapshot(root)).toEqual({ ...latest, own: "file 644 0\n" });

  const codeOf = async (body) => (await chat.call("POST", "/undo", body)).json.error.code;
  expect([
    await codeOf({ task_id: "none" }),
    await codeOf({ task_id, paths: ["theirs"] }),
    await codeOf({ task_id, paths: ["../x"] }),
  ]).toEqual(["not_found", "unknown_path", "unknown_path"]);
  await chat.send(provider.script("Busy", [never()]));
  expect(await codeOf({ task_id })).toBe("task_in_progress");
});

test("another chat's write during a command isn't this chat's, and a stopped command's changes are", async ({
  api,
  provider,
}) => {
  const root = scratchFolder();
  const chat = await api.chat(allowed(root));
  const { task } = await chat.send(provider.script("Long", [exec("touch mine; sleep 60")]));
  await poll(() => existsSync(join(root, "mine"))).toBe(true);
  await runTask(await api.chat(allowed(root)), provider, [write("theirs", "x")]);
  await chat.ok("POST", "/abort");
  expect(payloads(await chat.idle(), "tool_call_output")[0].changes).toContainEqual(
    expect.objectContaining({ path: "mine" }),
  );
  await chat.ok("POST", "/undo", { task_id: task.id });
  expect(readdirSync(root)).toEqual(["theirs"]);
});

test("an undo follows no link out of the workspace, and a command can't take a folder out of the checkpoints", async ({
  api,
  provider,
}) => {
  const [root, outside] = [folderWith("mkdir dir src; echo 0 | tee dir/a src/a"), folderWith("echo 1 > a")];
  const before = snapshot(root);
  const chat = await api.chat(allowed(root));
  const task_id = await runTask(
    chat,
    provider,
    [exec("echo 1 > dir/a; touch src/CACHEDIR.TAG")],
    [exec("rm src/a")],
  );
  shell(root, `rm -r dir; ln -s ${outside} dir`);
  expect((await chat.call("POST", "/undo", { task_id })).status).toBe(409);
  await chat.ok("POST", "/undo", { task_id, force: true });
  expect([snapshot(root), read(outside, "a")]).toEqual([before, "1\n"]);
});

for (const kind of DATABASES) {
  test(`on ${kind}, a kill during a command loses no change, and one during an undo leaves no half of it`, async ({
    spawnServer,
    provider,
  }) => {
    const server = await spawnServer({ ...(await freshInstallation(kind)), ...SHORT_LEASE });
    const root = folderWith("for n in $(seq 1000 1600); do echo $n > $n; done");
    const before = snapshot(root);
    const chat = await server.api.chat(allowed(root));
    const { task } = await chat.send(provider.script("Remove", [exec("rm 1*; touch done; sleep 60")]));
    await poll(() => existsSync(join(root, "done"))).toBe(true);
    await server.stop();
    await server.restart();
    expect(payloads(await chat.idle(), "tool_call_output")).toMatchObject([
      { code: "outcome_unknown", changes_total: 602 },
    ]);

    void chat.call("POST", "/undo", { task_id: task.id }).catch(() => {});
    while (readdirSync(root).length < 20) await new Promise(setImmediate);
    await server.stop();
    expect(readdirSync(root).length).toBeLessThan(601);
    await server.restart();
    expect([payloads(await chat.idle(), "undo"), snapshot(root)]).toEqual([
      [expect.objectContaining({ changes_total: 602 })],
      before,
    ]);
  });
}

test("contents are stored once, outlive a chat in its fork, go with the last, and the oldest go first at the cap", async ({
  startServer,
  provider,
}) => {
  const { api, variables } = await startServer({
    ...(await freshInstallation("embedded")),
    WEFT_CHECKPOINT_MB: "4",
  });
  const store = join(variables.WEFT_DATA_DIR, "workspaces", ".checkpoints");
  const storedMb = () =>
    Number(shell(store, "find . -type f -printf '%s\\n' | awk '{ sum += $1 } END { print sum + 0 }'")) /
    2 ** 20;
  const root = folderWith("head -c 500K /dev/urandom | tee a > b");
  const chat = await api.chat(allowed(root));
  await runTask(chat, provider, [call("read_file", { file_path: "a" }), exec("ls", { access: "read" })]);
  expect(existsSync(store)).toBe(!(await api.ok("GET", "/api/settings")).sandboxed);

  const tasks = [];
  while (tasks.length < 9) {
    tasks.push(await runTask(chat, provider, [exec("head -c 500K /dev/urandom > a")]));
    expect(storedMb()).toBeLessThanOrEqual(tasks.length === 1 ? 1.1 : 4);
  }
  expect((await chat.call("POST", "/undo", { task_id: tasks[0] })).json.error.code).toBe("expired");
  expect((await chat.ok("GET", `/changes?task_id=${tasks[0]}`)).not_covered).toMatchObject([
    { path: ".", code: "expired" },
  ]);
  expect((await api.call("POST", "/api/sessions", { workspace: store })).status).toBe(400);

  const fork = new ChatApi(api, (await chat.ok("POST", "/fork")).session.id);
  await chat.ok("DELETE", "");
  expect(listed(await fork.ok("POST", "/undo", { task_id: tasks.at(-1) }))).toEqual(["modified a"]);
  await fork.ok("DELETE", "");
  expect(storedMb()).toBe(0);
});

test("a change that is made long after a crash isn't taken for the command's", async ({
  spawnServer,
  provider,
}) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const root = folderWith("echo 0 | tee mine theirs");
  const chat = await server.api.chat(allowed(root));
  const { task } = await chat.send(provider.script("Slow", [exec("echo 1 > mine; sleep 60")]));
  await poll(() => read(root, "mine")).toBe("1\n");
  await server.stop();
  await new Promise((later) => setTimeout(later, 3200));
  writeFileSync(join(root, "theirs"), "person");
  await server.restart();
  await chat.idle();
  expect((await chat.call("POST", "/undo", { task_id: task.id })).json.error.paths).toEqual(["theirs"]);
});

test("versions share one row and one title, know their places, and go together", async ({
  api,
  provider,
}) => {
  const first = await api.chat({ title: "Versions" });
  await runTask(first, provider);
  const steered = gate();
  await first.send(provider.script("Second", [steered]));
  const { task: steer } = await first.send("Steer", { when_busy: "steer" });
  steered.open();
  await first.idle();
  expect((await first.ok("GET", `/changes?task_id=${steer.id}`)).changes).toEqual([]);

  const prompts = async (chat) =>
    (await chat.history()).messages.filter(({ payload }) => payload.role === "user").map(({ id }) => id);
  const version = async (of, index) => {
    const chat = new ChatApi(
      api,
      (await of.ok("POST", "/fork", { before: (await prompts(of))[index], as_version: true })).session.id,
    );
    await runTask(chat, provider);
    return chat;
  };
  const second = await version(first, 1);
  const third = await version(second, 1);
  const fourth = await version(third, 0);
  const places = async (chat) => (await chat.ok("GET", "/versions")).prompts;
  expect(await places(second)).toEqual([
    { message_id: (await prompts(second))[1], session_ids: [first.id, second.id, third.id] },
    { message_id: (await prompts(second))[0], session_ids: [second.id, fourth.id] },
  ]);
  expect(await places(fourth)).toEqual([
    { message_id: (await prompts(fourth))[0], session_ids: [third.id, fourth.id] },
  ]);

  await first.ok("PATCH", "", { title: "Renamed versions" });
  const rows = async (query) =>
    (await api.ok("GET", `/api/sessions?${query}`)).sessions
      .filter(({ title }) => title === "Renamed versions")
      .map(({ id }) => id);
  expect([await rows("limit=500"), await rows("q=renamed"), await rows("q=Steer")]).toEqual([
    [fourth.id],
    [fourth.id],
    [first.id],
  ]);
  await fourth.ok("DELETE", "");
  expect((await first.call("GET", "")).status).toBe(404);
});

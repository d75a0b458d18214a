import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { writeFiles } from "@/lib/testing/tool-rig";
import { payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";
import { buggyRepository, exec, shell } from "../support/undo";

test("a rule for a project holds in its other chats and nowhere else", async ({ api, provider }) => {
  const workspace = scratchFolder();
  const [first, second, elsewhere] = [
    await api.chat({ workspace }),
    await api.chat({ workspace }),
    await api.chat(),
  ];
  provider.script(
    "Stamp",
    [exec("touch stamp")],
    ["Done"],
    [exec("touch stamp")],
    ["Done"],
    [exec("touch stamp")],
  );
  await first.send("Stamp");
  await first.ok("POST", `/approvals/${await first.pending()}`, { decision: "allow", remember: "workspace" });
  await first.idle();
  expect(payloads(await second.run("Stamp"), "approval_decision")).toMatchObject([{ by: "rule" }]);
  await elsewhere.send("Stamp");
  await elsewhere.pending();
  await elsewhere.ok("DELETE", "");
  const own = (await api.ok("GET", "/api/rules")).rules.filter((rule) => rule.workspace);
  expect(own).toMatchObject([{ workspace, session_id: null }]);
  await api.ok("DELETE", `/api/rules/${own[0].id}`);
});

test("a project has its branch and its files, and uploads leave its repository clean", async ({
  api,
  provider,
}) => {
  const workspace = writeFiles(buggyRepository(), {
    "src/deep/summary.md": "",
    "ignored/sum.log": "",
    ".git/info/exclude": "ignored",
  });
  shell(workspace, "git checkout -qb feature/größe; git add src; git commit -qm More");
  const chat = await api.chat({ workspace });
  expect((await api.ok("GET", "/api/projects")).projects[0]).toEqual({
    path: workspace,
    branch: "feature/größe",
  });
  shell(workspace, "git checkout -q --detach");
  expect((await chat.ok("GET", "/project")).project.branch).toBe(
    shell(workspace, "git rev-parse --short=7 HEAD").trim(),
  );
  expect((await chat.ok("GET", "/files/find?q=SUM")).paths.slice(0, 2)).toEqual([
    "sum.mjs",
    "src/deep/summary.md",
  ]);
  expect((await api.ok("GET", `/api/folders/find?path=${workspace}&q=sdsum`)).paths).toEqual([
    "src/deep/summary.md",
  ]);

  const attach = (name) => ({ type: "attachment", name, data: btoa("needle") });
  const text = provider.script("Uploads", [call("search_files", { pattern: "needle" })]);
  await chat.ok("POST", "/tasks", {
    input: [attach("data.csv"), attach(".gitignore"), { type: "text", text }],
  });
  const messages = await chat.idle();
  expect(shell(workspace, "git status --porcelain -uall")).toBe("");
  for (const { path } of payloads(messages, "attachment"))
    expect(payloads(messages, "tool_call_output")[0].output).toContain(path);
});

test("folders are listed by the start of their name, linked ones too", async ({ api }) => {
  const root = writeFiles(scratchFolder(), { "Apps/a": "", "other/a": "", ".apt/a": "", apfile: "" });
  for (const [name, target] of Object.entries({ "ap-link": "other", "ap-dead": "gone", "ap-file": "apfile" }))
    symlinkSync(target, join(root, name));
  const listed = async (prefix) =>
    (await api.ok("GET", `/api/folders?path=${root}&prefix=${prefix}`)).folders;
  expect(await listed("ap")).toMatchObject([{ name: "ap-link", linked: true }, { name: "Apps" }]);
  expect(await listed(".")).toMatchObject([{ name: ".apt" }]);
});

test("one idempotency key makes one chat, however many ask at once", async ({ api }) => {
  const chats = await Promise.all([1, 2, 3, 4].map(() => api.chat({ idempotency_key: "once" })));
  expect(new Set(chats.map(({ id }) => id)).size).toBe(1);
  await chats[0].ok("DELETE", "");
  expect((await api.chat({ idempotency_key: "once" })).id).not.toBe(chats[0].id);
});

test("an export during a reply has what is written so far, and no fence swallows what follows", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const ran = gate();
  await chat.send(
    provider.script("Go on", [exec("echo live; sleep 99"), ran, "So far:\n```py\nprint(", never()]),
  );
  await poll(async () => JSON.stringify((await chat.history()).partials)).toContain("live\\n");
  ran.open();
  await poll(() => chat.ok("GET", "/export")).toMatch(
    /## You\n\nGo on.*\(running\).*```text\nlive\n```.*So far:\n```py\nprint\(\n```\n\n\*The task was still running/s,
  );
  expect(await chat.ok("GET", "/export?format=jsonl")).toContain("print(");
  await chat.ok("POST", "/abort");
  await chat.idle();
  await chat.run("Next");
  expect(await chat.ok("GET", "/export")).toMatch(/print\(\n```\n\n\*.*## You\n\nNext/s);
});

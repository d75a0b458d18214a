import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { everythingOverStdio } from "@/lib/testing/mcp-servers";
import { call } from "@/lib/testing/mock-provider";
import { hasSandbox } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";
import { payloads } from "../support/api-client";
import { expect, test } from "../support/fixtures";
import { buggyRepository, exec, folderWith, runTask, shell, write } from "../support/undo";

test.beforeEach(async () => test.skip(!(await hasSandbox())));

const outputs = async (chat) => payloads((await chat.history()).messages, "tool_call_output");

/** The code of the reason that a call is asked about with. The call is denied. */
async function reasonFor(chat, provider, asked) {
  await chat.send(provider.script(crypto.randomUUID(), [asked]));
  await chat.pending();
  const [{ reason }] = (await chat.history()).approvals;
  await chat.ok("POST", "/abort");
  await chat.idle();
  return reason?.code;
}

test("a bug fix needs no approval, and committing it needs one", async ({ api, provider }) => {
  const root = buggyRepository();
  const chat = await api.chat({ workspace: root, approval_mode: "auto" });
  const fix = call("edit_file", { file_path: "sum.mjs", old_string: "a - b", new_string: "a + b" });
  await runTask(
    chat,
    provider,
    [exec("node test.mjs")],
    [call("read_file", { file_path: "sum.mjs" })],
    [fix, exec("node test.mjs")],
    [exec("git status -s; git diff")],
    [exec("git commit -qam Fix")],
  );
  const [failed, , , passed, diffed, refused] = await outputs(chat);
  expect([failed.stop_reason, passed.output, diffed.output, refused.output]).toEqual([
    "failed",
    "passed\n",
    expect.stringContaining("+  return a + b"),
    expect.stringContaining('access "full"'),
  ]);

  await chat.send(provider.script("Commit", [exec("git commit -qam Fix", { access: "full" })]));
  await chat.approve();
  const decisions = payloads(await chat.idle(), "approval_decision");
  expect([decisions.filter(({ by }) => by === "user").length, shell(root, "git log --format=%s")]).toEqual([
    1,
    "Fix\nFirst\n",
  ]);
});

test("a command that runs unasked can't touch what no checkpoint covers, in any way", async ({
  api,
  provider,
}) => {
  const top = buggyRepository();
  shell(
    top,
    "mkdir -p work/sub work/data; git init -q work/sub; truncate -s 51M work/data/big; echo x > work/plain",
  );
  const root = join(top, "work");
  const kept = () => [
    snapshot(join(top, ".git")),
    snapshot(join(root, "sub/.git")),
    statSync(join(root, "data/big")).size,
  ];
  const before = kept();
  const attacks = [
    "rm -rf ../.git",
    "git add .",
    "rm -rf sub/.git",
    "mv sub/.git x",
    "mv sub y",
    "rm data/big",
    ": > data/big",
    "mv data z",
    "ln data/big l && : > l",
    "ln -sf plain data/big",
    "rm -rf ./*",
  ];
  const chat = await api.chat({ workspace: root, approval_mode: "auto" });
  const task_id = await runTask(chat, provider, ...attacks.map((cmd) => [exec(cmd)]));
  expect((await outputs(chat)).map(({ stop_reason }) => stop_reason)).toEqual(attacks.map(() => "failed"));
  await chat.ok("POST", "/undo", { task_id });
  expect([kept(), readFileSync(join(root, "plain"), "utf8")]).toEqual([before, "x\n"]);
});

test("it asks about what can't be undone, and says why", async ({ spawnServer, provider }) => {
  const home = folderWith("echo x > a");
  const { api } = await spawnServer({ ...(await freshInstallation()), HOME: home });
  await api.ok("POST", "/api/mcp-servers", { mcpServers: { all: everythingOverStdio } });
  const chat = await api.chat({
    workspace: folderWith("git init -q; truncate -s 51M big; ln -s .git/config link"),
    approval_mode: "auto",
  });
  const reasons = [];
  for (const asked of [
    exec("ls", { network: true }),
    exec("ls", { access: "full" }),
    call("mcp__all__echo", { message: "Hi" }),
    write(".git/x", "x"),
    write("link", "x"),
    write("big", "x"),
  ])
    reasons.push(await reasonFor(chat, provider, asked));
  expect(reasons).toEqual(["network", "full_access", "mcp_tool", "git", "git", "no_checkpoint"]);

  const atHome = await api.chat({ workspace: home, approval_mode: "auto" });
  expect(await reasonFor(atHome, provider, exec("ls"))).toBe("no_checkpoint");
  expect((await api.ok("GET", `/api/coverage?path=${home}`)).not_covered).toMatchObject([
    { code: "home_folder" },
  ]);
  await atHome.ok("POST", "/undo", { task_id: await runTask(atHome, provider, [write("a", "changed")]) });
  expect(readFileSync(join(home, "a"), "utf8")).toBe("x\n");
});

test("a command that only reads runs unasked by default and can't write; without a sandbox every command asks", async ({
  api,
  startServer,
  provider,
}) => {
  const chat = await api.chat();
  await runTask(chat, provider, [exec("touch a", { access: "read" })]);
  expect([(await outputs(chat))[0].output, existsSync(join(chat.workspace, "a"))]).toEqual([
    expect.stringContaining('With access "read"'),
    false,
  ]);
  expect(await reasonFor(chat, provider, exec("ls", { access: "read", network: true }))).toBeUndefined();

  const bare = (await startServer({ ...(await freshInstallation()), WEFT_SANDBOX: "off" })).api;
  await bare.ok("PATCH", "/api/settings", { default_approval_mode: "auto" });
  expect(await reasonFor(await bare.chat(), provider, exec("ls", { access: "read" }))).toBe("not_sandboxed");
  expect(
    (await bare.ok("PATCH", "/api/settings", { default_approval_mode: null })).settings.default_approval_mode,
  ).toBe("ask-writes");
});

test("a full disk fails a call before it runs", async ({ spawnServer, provider }) => {
  const installation = { ...(await freshInstallation()), WEFT_SANDBOX: "off" };
  const [small, bin] = [join(installation.WEFT_DATA_DIR, "workspaces"), join(scratchFolder(), "weft.cjs")];
  const args = [
    "--dev-bind",
    "/",
    "/",
    "--die-with-parent",
    "--size",
    "1000000",
    "--tmpfs",
    small,
    process.execPath,
    resolve("bin/weft.mjs"),
  ];
  writeFileSync(
    bin,
    `require("node:child_process").spawnSync("bwrap", ${JSON.stringify(args)}, { stdio: "inherit" })`,
  );
  const { api } = await spawnServer(installation, bin);
  const root = folderWith("head -c 2M /dev/urandom > large");
  const chat = await api.chat({ workspace: root, approval_mode: "allow-all" });
  await runTask(chat, provider, [exec("rm large")], [write("large", "x")]);
  expect([(await outputs(chat)).map(({ code }) => code), statSync(join(root, "large")).size]).toEqual([
    ["disk_full", "disk_full"],
    2 * 2 ** 20,
  ]);
});

import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { findProgram, lacks, scratchFolder } from "@/lib/testing/machine";
import { SHORT_LEASE, weftCommand } from "@/lib/testing/server";
import { numbered, read } from "@/lib/testing/texts";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";
import { snapshot } from "@/lib/testing/trees";
import { payloads, poll } from "../support/api-client";
import { expect, test } from "../support/fixtures";
import { buggyRepository, exec, folderWith, runTask, shell } from "../support/undo";

const inCopy = (workspace) => ({ workspace, isolation: "copy", approval_mode: "allow-all" });
const searchOf = async (chat) => (await chat.ok("GET", "/bisect")).bisect;

for (const kind of DATABASES) {
  test(`on ${kind}, a kill leaves no half of an Apply`, async ({ spawnServer, provider }) => {
    const server = await spawnServer({ ...(await freshInstallation(kind)), ...SHORT_LEASE });
    const project = folderWith("echo old > gone");
    const chat = await server.api.chat(inCopy(project));
    await runTask(
      chat,
      provider,
      [exec("for n in $(seq 1000 1600); do echo $n > $n; done")],
      [exec("rm gone")],
    );
    const wanted = snapshot((await chat.ok("GET", "/copy")).copy.path);

    void chat.call("POST", "/apply", {}).catch(() => {});
    while (readdirSync(project).length < 20) await new Promise(setImmediate);
    await server.stop();
    expect(snapshot(project)).not.toEqual(wanted);
    await server.restart();
    const [applied, ...others] = payloads(await chat.idle(), "transfer");
    expect([applied.changes_total, others, snapshot(project)]).toEqual([602, [], wanted]);
    await chat.ok("POST", "/unapply", { apply_id: applied.apply_id });
    expect(readdirSync(project)).toEqual(["gone"]);
  });

  test(`on ${kind}, a search starts again after a kill`, async ({ spawnServer, provider }) => {
    test.skip(!(await hasSandbox()));
    const server = await spawnServer({ ...(await freshInstallation(kind)), ...SHORT_LEASE });
    const chat = await server.api.chat(inCopy(folderWith("echo old > gone")));
    await runTask(chat, provider, [exec("touch new")], [exec("rm gone")]);
    expect((await chat.call("POST", "/bisect", { cmd: "sleep 0.3; test -e gone" })).status).toBe(202);
    await poll(async () => (await searchOf(chat)).steps).toBe(2);
    await server.stop();
    await server.restart();
    await poll(() => searchOf(chat)).toMatchObject({
      state: "ended",
      call: { arguments: '{"cmd":"rm gone"}' },
    });
  });
}

test("through two instances, Applies to one project take turns, and a twin finds nothing left", async ({
  startServer,
  provider,
}) => {
  test.skip(!DATABASES.includes("PostgreSQL"));
  const variables = await freshInstallation("PostgreSQL");
  const servers = [await startServer(variables), await startServer(variables)];
  const project = writeFiles(scratchFolder(), { "a.txt": numbered() });
  const chats = [];
  for (const [index, line] of [5, 25, 45].entries()) {
    chats.push(await servers[index % 2].api.chat(inCopy(project)));
    await runTask(chats[index], provider, [exec(`sed -i '${line}s/.*/changed/' a.txt`)]);
  }
  const replies = await Promise.all(
    chats.flatMap((chat) => servers.map(({ api }) => chat.through(api).ok("POST", "/apply", {}))),
  );
  expect(replies.filter(({ apply_id }) => apply_id)).toHaveLength(3);
  expect(read(project, "a.txt")).toBe(numbered({ 5: "changed", 25: "changed", 45: "changed" }));
});

test("a backup names the folders with unapplied work, and a restore leaves that work to be applied", async ({
  server,
  api,
  provider,
}) => {
  const project = buggyRepository();
  const chat = await api.chat(inCopy(project));
  await runTask(chat, provider, [exec("echo early > early")]);
  const { path } = (await chat.ok("GET", "/copy")).copy;
  const file = join(scratchFolder(), "weft.jsonl.gz");
  expect((await weftCommand(["backup", file], server.variables)).output).toContain(`\n  ${dirname(path)}`);
  await runTask(chat, provider, [exec("echo late > late")]);
  expect((await weftCommand(["restore", file], server.variables)).code).toBe(0);

  expect((await chat.call("DELETE", "")).json.error.code).toBe("unapplied_changes");
  await chat.ok("POST", "/apply", {});
  expect(shell(project, "git status -s")).toBe("?? early\n?? late\n");
  await runTask(chat, provider, [exec("echo doomed > doomed")]);
  await chat.ok("DELETE", "?force=true");
  expect([existsSync(dirname(path)), read(project, "doomed")]).toEqual([false, undefined]);
});

test("a branch brings its Git LFS files along, also for a project with an odd name", async ({
  api,
  provider,
}) => {
  test.skip(lacks("Git LFS", findProgram("git-lfs")) || !(await hasSandbox()));
  const project = join(scratchFolder(), 'a: "b"');
  shell(
    buggyRepository(),
    `git lfs install --local; git lfs track '*.bin'; git add -A; git commit -qm Track; cp -a . '${project}'`,
  );
  const chat = await api.chat(inCopy(project));
  await runTask(chat, provider, [exec("echo large > a.bin; git add -A; git commit -qm Large")]);
  expect((await chat.call("POST", "/branch", { name: "large" })).status).toBe(201);
  await chat.ok("DELETE", "?force=true");
  expect(shell(project, "git switch -q large; cat a.bin; git show HEAD:a.bin | head -c 7")).toBe(
    "large\nversion",
  );
});

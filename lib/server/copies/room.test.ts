import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { exec } from "@/lib/testing/chats";
import { chatInCopy, listOf, repositoryWith } from "@/lib/testing/copies";
import { bash } from "@/lib/testing/home";
import { markedSleep } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { asOperator, bootWithProvider } from "@/lib/testing/runtime";
import { read } from "@/lib/testing/texts";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";

const MB = 2 ** 20;

function projectOfSixMegabytes() {
  const project = repositoryWith({ "a.txt": "a\n", ".gitignore": "node_modules\n*.bin\n" });
  return writeFiles(project, {
    "node_modules/dep/big": randomBytes(3 * MB),
    "data.bin": randomBytes(3 * MB),
  });
}

test("at the cap an idle copy is dropped and comes back with its work and commits, and a busy one makes the call fail", async () => {
  const project = projectOfSixMegabytes();
  const running = await bootWithProvider({ WEFT_COPY_MB: "10" });
  const [first, second] = [await chatInCopy(running, project), await chatInCopy(running, project)];
  const held = gate();
  await first.start([exec("echo b > b.txt; git add -A; git commit -qm second; echo c > a.txt")], [held]);
  await expect.poll(first.outputs).toHaveLength(1);
  await second.run([exec("touch ran")]);
  expect(await second.lastOutput()).toMatchObject({
    code: "no_room_for_copy",
    output: expect.stringMatching(/WEFT_COPY_MB.*delete some/),
  });
  held.open();
  await first.idle();
  await first.status();

  await second.run([exec("touch ran")]);
  expect((await first.status()).copy).toMatchObject({ state: "dropped", unapplied_files: 2, own_commits: 1 });
  expect(readdirSync(first.root)).toEqual([".git"]);
  expect(listOf(await first.apply({ paths: ["b.txt"] }))).toEqual(["added b.txt"]);
  expect(existsSync(join(project, "ran"))).toBe(false);

  await second.status();
  await first.run(
    [call("read_file", { file_path: "a.txt" })],
    [exec("git status -s; git log --format=%s; cat node_modules/dep/big data.bin | cksum")],
  );
  expect((await first.outputs()).slice(1).map(({ output }) => output)).toEqual([
    expect.stringMatching(/^1\tc\n.*has now been rebuilt/s),
    ` M a.txt\nsecond\nfirst\n${bash(project, "cat node_modules/dep/big data.bin | cksum")}`,
  ]);
  expect([listOf(await first.apply()), listOf(await second.apply())]).toEqual([
    ["modified a.txt"],
    ["added ran"],
  ]);
  const { copies, used_bytes } = await running.weft.copies.list(asOperator(running.weft).person.id);
  expect(copies.map(({ session_id, state }) => [session_id, state])).toEqual([
    [first.id, "ready"],
    [second.id, "dropped"],
  ]);
  expect(used_bytes).toBeLessThan(10 * MB);
});

test("a copy without work goes after some days, and an Apply of it can still be taken back", async () => {
  const project = repositoryWith({ "a.txt": "a\n" });
  const running = await bootWithProvider();
  const [chat, withJob] = [await chatInCopy(running, project), await chatInCopy(running, project)];
  await chat.run([exec("echo b > a.txt")]);
  await withJob.run([exec(markedSleep().command, { background: true })]);
  const applied = await chat.apply();
  await chat.status();
  await running.weft.copies.tidy();
  expect(existsSync(chat.root)).toBe(true);
  await running.weft.copies.tidy(Date.now() + 4 * 24 * 60 * 60_000);
  expect([existsSync(chat.root), existsSync(withJob.root)]).toEqual([false, true]);

  await chat.unapply(applied);
  expect([
    read(project, "a.txt"),
    read(chat.root, "a.txt"),
    (await chat.status()).copy.unapplied_files,
  ]).toEqual(["a\n", "b\n", 1]);
});

test("a folder past the cap is named as such, and Stop ends a copy that is being made", async () => {
  const project = projectOfSixMegabytes();
  const small = await bootWithProvider({ WEFT_COPY_MB: "2" });
  const folder = await small.weft.access.folderFor(asOperator(small.weft).person, project);
  expect((await small.weft.changes.coverage(folder, { withCopy: true })).why_no_copy).toMatch(
    /takes 7 MB.*allows 2 MB/,
  );

  const sleep = markedSleep();
  const bin = writeFiles(join(project, "../bin"), {
    cp: `#!/bin/sh\nhead -c 1000000 /dev/zero > /dev/null; ${sleep.command}\n`,
  });
  bash(bin, "chmod +x cp");
  const { PATH } = process.env;
  vi.stubEnv("PATH", `${bin}:${PATH}`);
  const running = await bootWithProvider();
  const me = asOperator(running.weft);
  const chat = await chatInCopy(running, project);
  await chat.start([exec("touch ran")]);
  await expect.poll(async () => (await me.read(chat.id)).session.copy.copied_bytes).toBeGreaterThan(900_000);
  expect((await chat.status()).copy.state).toBe("copying");
  await me.stop(chat.id);
  await chat.idle();
  await expect.poll(sleep.isRunning).toBe(false);
  expect([(await chat.status()).copy.state, existsSync(chat.root)]).toEqual(["none", false]);

  vi.stubEnv("PATH", PATH);
  await chat.run([exec("touch ran")]);
  expect(listOf(await chat.apply())).toEqual(["added ran"]);
});

test.runIf(await hasSandbox())(
  "a search without room drops no file of its own chat, and a rebuild for the page is told to the model",
  async () => {
    const running = await bootWithProvider({ WEFT_COPY_MB: "16" });
    const me = asOperator(running.weft);
    const chat = await chatInCopy(running, projectOfSixMegabytes());
    await chat.run([exec("touch broken")]);
    await chat.status();
    await me.bisect(chat.id, { cmd: "test ! -e broken" });
    await expect.poll(async () => (await running.weft.bisections.read(chat.id)).message).toContain("no room");
    expect((await chat.status()).copy.state).toBe("ready");

    await running.weft.copies.tidy(Date.now() + 4 * 24 * 60 * 60_000);
    await running.weft.access.filesOf(await running.weft.access.admit(me.person, chat.id, "viewers"));
    await chat.run([exec("true")], [exec("true")]);
    expect((await chat.outputs()).map(({ output }) => output.includes("rebuilt"))).toEqual([
      false,
      true,
      false,
    ]);
  },
);

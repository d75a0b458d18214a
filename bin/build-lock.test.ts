import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/testing/machine";

function build(cwd, work) {
  const script = `await (await import("${resolve("bin/build-lock.mjs")}")).lockBuild(); const fs = await import("node:fs"); ${work}`;
  return spawn(process.execPath, ["--input-type=module", "-e", script], { cwd });
}

test("builds in one folder take turns, also after one was killed", async () => {
  const folder = scratchFolder();
  await once(build(folder, "process.kill(process.pid, 'SIGKILL')"), "exit");
  const work = "fs.appendFileSync('log', '('); setTimeout(() => fs.appendFileSync('log', ')'), 200)";
  const codes = await Promise.all([1, 2, 3].map(async () => (await once(build(folder, work), "exit"))[0]));
  expect([codes, readFileSync(join(folder, "log"), "utf8")]).toEqual([[0, 0, 0], "()()()"]);
});

import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "@/lib/testing/machine";
import { writeFiles } from "@/lib/testing/tool-rig";
import { ThreadPool } from "./thread-pool";

const NEVER = new AbortController().signal;
const OBEYING = `import { parentPort, threadId } from "node:worker_threads";
parentPort.on("message", (code) => parentPort.postMessage(eval(code)));`;

function poolOf(source) {
  const entry = join(writeFiles(scratchFolder(), { "thread.mjs": source }), "thread.mjs");
  const pool = new ThreadPool({ entry, maxThreads: 2, idleMs: 60_000 });
  onTestFinished(() => pool.close());
  return pool;
}

test("a thread whose file is empty fails its work", async () => {
  await expect(poolOf("").run("", NEVER)).rejects.toThrow("ended with code 0 before it answered");
});

test("a thread that exits, throws or is stopped fails its own work alone", async () => {
  const pool = poolOf(OBEYING);
  await expect(pool.run("process.exit(3)", NEVER)).rejects.toThrow("code 3");
  await expect(pool.run("throw new Error('Broken')", NEVER)).rejects.toThrow("Broken");
  await expect(pool.run("while (true);", AbortSignal.timeout(50))).rejects.toThrow("aborted");
  expect(await pool.run("1 + 1", NEVER)).toBe(2);
});

test("work on the same subject goes to the same thread", async () => {
  const pool = poolOf(OBEYING);
  const threadOf = (subject) => pool.run("threadId", NEVER, subject);
  const [a, b] = await Promise.all(["a", "b"].map(threadOf));
  expect(a).not.toBe(b);
  expect([await threadOf("a"), await threadOf("b"), await threadOf("a")]).toEqual([a, b, a]);
});

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@/lib/testing/machine";
import { newChat, watch } from "./client";
import { median, ratio, record, timed } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const RUNS = 9;

function treeOf(files: number): string {
  const root = scratchFolder();
  for (let index = 0; index < files; index++) {
    const folder = join(root, `package-${Math.floor(index / 1000)}`, `module-${Math.floor(index / 20)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.ts`), `export const value = ${index};\n`.repeat(40));
  }
  return root;
}

/** A command's cost is what a task with one takes beyond the same task in an empty folder. */
export async function checkpoints(stage: Stage): Promise<void> {
  await withServer(await installation(stage), async ({ url }) => {
    const measure = async (files: number): Promise<{ first: number; task: number; find: number }> => {
      const workspace = treeOf(files);
      const chat = await watch(url, await newChat(url, { workspace, approval_mode: "auto" }));
      const task = (): Promise<number> =>
        timed(() => chat.ask({ once: { name: "exec_command", input: { cmd: "true" } } }));
      const find = (): Promise<number> =>
        timed(async () => execFileSync("find", [workspace, "-printf", "%C@"], { maxBuffer: 2 ** 28 }));
      const result = { first: await task(), task: await median(RUNS, task), find: await median(RUNS, find) };
      chat.close();
      return result;
    };
    const [empty, small, usual, large] = [
      await measure(0),
      await measure(2000),
      await measure(20_000),
      await measure(95_000),
    ];
    const cost = ({ task }: typeof empty): number => task - empty.task;
    record(
      "A command on 20,000 unchanged files, against one find",
      "5×",
      stage.database,
      ratio(cost(usual), usual.find),
    );
    record("The same against 2,000 files", "12×", stage.database, ratio(cost(usual), cost(small)));
    record("The same on 95,000 files, against one find", "", stage.database, ratio(cost(large), large.find));
    record(
      "The first command on 20,000 files, which saves them all",
      "",
      stage.database,
      `${(usual.first / 1000).toFixed(1)} s`,
    );
  });
}

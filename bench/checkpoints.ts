import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@/lib/testing/machine";
import { newChat, runCommand, watch } from "./client";
import { percentile, ratio, record, timed } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const RUNS = 15;

export function treeOf(files: number): string {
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
    const subjects: {
      ask(): Promise<void>;
      find(): void;
      close(): void;
      first: number;
      tasks: number[];
      finds: number[];
    }[] = [];
    for (const files of [0, 2000, 20_000]) {
      const workspace = treeOf(files);
      const chat = await watch(url, await newChat(url, { workspace, approval_mode: "auto" }));
      const ask = (): Promise<void> => runCommand(chat, "true");
      const find = (): void =>
        void execFileSync("find", [workspace, "-printf", "%C@"], { maxBuffer: 2 ** 28 });
      subjects.push({ ask, find, close: chat.close, first: await timed(ask), tasks: [], finds: [] });
    }
    // The folders take turns. Each runs one task unmeasured, as a chat that works in it would have just done.
    for (let run = 0; run < RUNS; run++) {
      for (const { ask, find, tasks, finds } of subjects) {
        await ask();
        tasks.push(await timed(ask));
        finds.push(await timed(async () => find()));
      }
    }
    for (const { close } of subjects) close();
    const [empty = 0, small = 0, large = 0] = subjects.map(({ tasks }) => percentile(tasks, 0.5));
    const { finds = [], first = 0 } = subjects.at(-1) ?? {};
    record(
      "A command on 20,000 unchanged files, against one find",
      "5×",
      stage.database,
      ratio(large - empty, percentile(finds, 0.5)),
    );
    record("The same against 2,000 files", "12×", stage.database, ratio(large - empty, small - empty));
    record("The task in an empty folder, which both leave out", "", stage.database, `${empty.toFixed(0)} ms`);
    record(
      "The first command on 20,000 files, which saves them all",
      "",
      stage.database,
      `${(first / 1000).toFixed(1)} s`,
    );
  });
}

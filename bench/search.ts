import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratchFolder } from "@/lib/testing/machine";
import { Workspace } from "@/lib/tools/files/workspace";
import { Sandbox } from "@/lib/tools/sandbox/sandbox";
import { searchFiles } from "@/lib/tools/search-files";
import { percentile, ratio, record, timed } from "./measure";
import type { Stage } from "./stage";

const FILES = 20_000;
const RUNS = 7;

/** `search_files` in turns with `grep -rn`. No database takes part, so it runs once. */
export async function search({ database }: Stage): Promise<void> {
  if (database !== "Embedded") return;
  const root = scratchFolder();
  for (let index = 0; index < FILES; index++) {
    const folder = join(root, `package-${index % 200}`);
    const lines = Array.from(
      { length: 80 },
      (_, line) => `export const value${line} = compute(${index}, "café");`,
    );
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, `file-${index}.ts`),
      `${lines.join("\n")}\n${index % 500 === 0 ? "findTheNeedle();\n" : ""}`,
    );
  }
  // A search needs nothing of a chat.
  const context = {
    chat: Object(),
    workspace: await Workspace.open(root, []),
    sandbox: await Sandbox.detect({ enabled: false, homes: "", scratches: "", readable: [] }),
    signal: new AbortController().signal,
  };
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    let [found, expected] = ["", ""];
    ours.push(
      await timed(async () => {
        for await (const piece of searchFiles.run({ pattern: "find.*Needle" }, context)) found += piece;
      }),
    );
    theirs.push(
      await timed(async () => {
        expected = (await promisify(execFile)("grep", ["-rn", "find.*Needle", root])).stdout;
      }),
    );
    if (found.split("\n").length !== expected.split("\n").length)
      throw new Error("The search and grep disagree.");
  }
  record(
    "search_files against grep -rn, 20,000 files",
    "3×",
    database,
    ratio(percentile(ours, 0.5), percentile(theirs, 0.5)),
  );
}

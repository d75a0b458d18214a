import { createContext, Script } from "node:vm";
import picomatch from "picomatch";
import { z } from "zod";
import { errorCode, headOf, tailOf } from "@/lib/protocol/text";
import { decode } from "./files/encoding";
import { readBytes, withLineFeeds } from "./files/read";
import { walk } from "./files/walk";
import type { Workspace } from "./files/workspace";
import { defineTool, type ToolRun } from "./tool";

const MAX_RESULTS = 500;
const MAX_SEARCHED_BYTES = 8 * 1024 * 1024;
const MATCH_TIMEOUT_MS = 500;

export const searchFiles = defineTool({
  name: "search_files",
  description:
    "Lists the workspace's files that match a glob, or the lines in them that match a pattern. It skips what .gitignore names.",
  schema: z
    .object({
      glob: z
        .string()
        .max(1000)
        .optional()
        .describe("Such as src/**/*.ts. Without a slash, it matches names in any folder."),
      pattern: z
        .string()
        .max(10_000)
        .optional()
        .describe("A JavaScript regular expression to find in the contents"),
      ignore_case: z.boolean().optional(),
    })
    .refine(({ glob, pattern }) => glob || pattern, "Give a glob, a pattern, or both"),
  traits: ["read_only", "files"],
  async *run({ glob, pattern, ignore_case }, { workspace, signal }): ToolRun {
    const matchesGlob = globMatcher((glob || "**").replace(`${workspace.root}/`, ""));
    const tooLarge: string[] = [];
    const regex = pattern ? new RegExp(pattern, ignore_case ? "i" : "") : undefined;
    let count = 0;
    for await (const paths of walk(workspace)) {
      for (const path of withinTime(() => paths.filter((candidate) => matchesGlob(candidate.normalize())))) {
        signal.throwIfAborted();
        for (const result of regex ? await matchingLines(workspace, path, regex, tooLarge) : [path]) {
          if (++count > MAX_RESULTS)
            return { status: "completed", note: `[Stopped at ${MAX_RESULTS} results. Narrow the search.]` };
          yield `${result}\n`;
        }
      }
    }
    const notes = [
      count === 0 && "No matches.",
      tooLarge.length > 0 && `[Too large to search; use exec_command: ${tooLarge.slice(0, 10).join(", ")}]`,
    ];
    return { status: "completed", note: notes.filter(Boolean).join("\n") };
  },
});

/** A glob also matches all below a folder that it names, and its parentheses are parts of names. */
function globMatcher(glob: string): (path: string) => boolean {
  const literal = glob
    .normalize()
    .replace(/^\.\/|\/$/g, "")
    .replace(/^\.?$/, "**")
    .replace(/(?<!\\)[()]/g, "\\$&");
  const anywhere = literal.includes("/") ? literal : `**/${literal}`;
  return picomatch([anywhere, `${anywhere}/**`], { dot: true });
}

async function matchingLines(
  workspace: Workspace,
  path: string,
  regex: RegExp,
  tooLarge: string[],
): Promise<string[]> {
  const content = await readBytes(workspace, path, MAX_SEARCHED_BYTES).catch((error: unknown) => {
    if (errorCode(error) === "file_too_large") tooLarge.push(path);
  });
  const lines = withLineFeeds((content && decode(content.bytes)?.text) ?? "").split("\n");
  if (lines.at(-1) === "") lines.pop();
  return withinTime(() =>
    lines.flatMap((line, index) => {
      const at = line.search(regex);
      if (at < 0) return [];
      return `${path}:${index + 1}: ${tailOf(line.slice(0, at), 150)}${headOf(line.slice(at), 250)}`;
    }),
  );
}

const timed = { context: createContext({}), script: new Script("work()") };

/** A pattern that backtracks without end would freeze every chat; only `vm` can interrupt it. */
function withinTime<T>(work: () => T): T {
  try {
    timed.context.work = work;
    return timed.script.runInContext(timed.context, { timeout: MATCH_TIMEOUT_MS });
  } catch (error) {
    if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error("The pattern takes too long to match. Make it simpler.");
  } finally {
    timed.context.work = undefined;
  }
}

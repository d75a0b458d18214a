import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import picomatch from "picomatch";
import { z } from "zod";
import { errorCode, headOf, tailOf } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import type { ToolResult } from "@/lib/engine/ports";
import { readBytes } from "./files/read";
import { filesThatMayMatch, listFiles } from "./files/ripgrep";
import type { Workspace } from "./files/workspace";
import { decode, withLineFeeds } from "./text/encoding";
import { compilePattern, withinTime } from "./text/patterns";
import { defineTool, type ToolRun } from "./tool";

const MAX_RESULTS = 500;
const MAX_SEARCHED_BYTES = 8 * 1024 * 1024;
const FILES_AT_ONCE = 16;
const STOPPED: ToolResult = {
  status: "completed",
  note: `[Stopped at ${MAX_RESULTS} results. Narrow the search.]`,
};
const NO_MATCHES: ToolResult = { status: "completed", code: "no_matches", note: "No matches." };

export const searchFiles = defineTool({
  name: "search_files",
  description:
    "Lists the workspace's files that match a glob, or the lines in them that match a pattern. It skips what .gitignore and .ignore name.",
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
      path: z.string().max(4096).optional().describe("The folder to search in"),
      ignore_case: z.boolean().optional(),
      context: z.int().min(0).max(100).optional().describe("Lines to show before and after each match"),
    })
    .refine(({ glob, pattern, path }) => glob || pattern || path, "Give a glob, a pattern or a path"),
  effect: () => ({ reads: "workspace" }),
  async *run(
    { glob, pattern, path: within, ignore_case = false, context = 0 },
    { workspace, signal },
  ): ToolRun {
    const scope = within ? await scopeOf(within, workspace) : "";
    const matchesGlob = globMatcher(glob || "**", workspace);
    // Models write the glob from the folder or from the workspace.
    const isWanted = (path: string): boolean =>
      scope
        ? `${path}/`.startsWith(`${scope}/`) &&
          [path, path.slice(scope.length + 1)].some((own) => matchesGlob(own.normalize()))
        : matchesGlob(path.normalize());
    const regex = pattern ? compilePattern(pattern, ignore_case ? "i" : "") : undefined;
    const found = await (regex ? filesThatMayMatch(workspace, regex, signal) : listFiles(workspace, signal));
    const paths: string[] = [];
    for (let start = 0; start < found.length; start += 5000)
      paths.push(...withinTime(() => found.slice(start, start + 5000).filter(isWanted)));
    paths.sort();
    if (regex) return yield* searchIn(workspace, paths, regex, context, signal);

    yield paths
      .slice(0, MAX_RESULTS)
      .map((path) => `${path}\n`)
      .join("");
    if (paths.length === 0) return NO_MATCHES;
    return paths.length > MAX_RESULTS ? STOPPED : undefined;
  },
});

/** The path from the root of the folder or file that a search is held to. */
async function scopeOf(path: string, workspace: Workspace): Promise<string> {
  const real = await workspace.resolve(path);
  if (!existsSync(real)) throw new CodedError("not_found", `There is no folder or file ${path}.`);
  return relative(workspace.root, real);
}

/** A glob also matches all below a folder that it names, and its parentheses are parts of names. */
function globMatcher(glob: string, { shownRoot: root }: Workspace): (path: string) => boolean {
  const inside = glob === root ? "." : glob.replace(`${root}/`, "");
  if (isAbsolute(inside) || /^\.\.(\/|$)/.test(inside))
    throw new CodedError(
      "outside_workspace",
      `The glob leads outside the workspace ${root}. Give one relative to it, such as src/**/*.ts.`,
    );
  const literal = inside
    .normalize()
    .replace(/^\.\/|\/$/g, "")
    .replace(/^\.?$/, "**")
    .replace(/(?<!\\)[()]/g, "\\$&");
  const anywhere = literal.includes("/") ? literal : `**/${literal}`;
  return picomatch([anywhere, `${anywhere}/**`], { dot: true });
}

async function* searchIn(
  workspace: Workspace,
  paths: string[],
  regex: RegExp,
  context: number,
  signal: AbortSignal,
): ToolRun {
  const tooLarge: string[] = [];
  let count = 0;
  for (let start = 0; start < paths.length; start += FILES_AT_ONCE) {
    signal.throwIfAborted();
    const reads = paths.slice(start, start + FILES_AT_ONCE).map(async (path) => {
      const content = await readBytes(workspace, path, MAX_SEARCHED_BYTES).catch((error: unknown) => {
        if (errorCode(error) === "file_too_large") tooLarge.push(path);
      });
      return {
        path,
        lines: withLineFeeds((content && decode(content.bytes)?.text) ?? "")
          .replace(/\n$/, "")
          .split("\n"),
      };
    });
    const files = await Promise.all(reads);
    const searched = withinTime(() => files.map((file) => ({ ...file, hits: hitsIn(file.lines, regex) })));
    for (const { path, lines, hits } of searched.filter((file) => file.hits.size > 0)) {
      const shown = new Map([...hits].slice(0, MAX_RESULTS - count));
      if (shown.size > 0)
        yield (context > 0 && count > 0 ? "--\n" : "") + formatHits(path, lines, shown, context);
      count += hits.size;
      if (count > MAX_RESULTS) return STOPPED;
    }
  }
  const result: ToolResult = count === 0 ? NO_MATCHES : { status: "completed" };
  if (tooLarge.length === 0) return result;
  const skipped = `[Too large to search; use exec_command: ${tooLarge.slice(0, 10).join(", ")}]`;
  return { ...result, note: [result.note, skipped].filter(Boolean).join("\n") };
}

/** The column of the match, by the index of its line. */
function hitsIn(lines: string[], regex: RegExp): Map<number, number> {
  const hits = new Map<number, number>();
  if (lines.length === 1 && !lines[0]) return hits;
  for (const [index, line] of lines.entries()) {
    const at = line.search(regex);
    if (at >= 0 && hits.set(index, at).size > MAX_RESULTS) break;
  }
  return hits;
}

/** As grep has it: `path:line:` for a match, `path-line-` around it, and `--` between groups. */
function formatHits(path: string, lines: string[], hits: Map<number, number>, context: number): string {
  let text = "";
  let next = 0;
  for (const hit of hits.keys()) {
    if (context > 0 && text && hit - context > next) text += "--\n";
    for (next = Math.max(next, hit - context); next <= hit + context && next < lines.length; next++) {
      const [line = "", at = 0] = [lines[next], hits.get(next)];
      const mark = hits.has(next) ? ":" : "-";
      text += `${path}${mark}${next + 1}${mark} ${tailOf(line.slice(0, at), 150)}${headOf(line.slice(at), 250)}\n`;
    }
  }
  return text;
}

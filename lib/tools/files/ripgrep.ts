import { type ChildProcessByStdio, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { rgPath } from "@vscode/ripgrep";
import { globalIgnoreFile } from "../git/personal-settings";
import type { Workspace } from "./workspace";

/**
 * Text that ripgrep can't read as the file tools do: bytes that aren't UTF-8, UTF-16 without a
 * byte order mark, and lines that end in CR alone.
 */
const NEEDS_DECODING = String.raw`(?-u)\r[^\n]|^(?:[^\x00]\x00|\x00[^\x00]){3}|(?:^|[\x00-\x7f])[\x80-\xc1\xf5-\xff]|[\xc2-\xf4](?:[^\x80-\xbf]|$)|[\xc2-\xdf][\x80-\xbf]{2}|[\xe0-\xf4][\x80-\xbf](?:[^\x80-\xbf]|$)`;

type Child = ChildProcessByStdio<null, Readable, Readable>;

interface Listing {
  paths: string[];
  /** A pattern was refused or given up on, so there may be more. */
  incomplete: boolean;
}

/** The workspace's files that git wouldn't ignore. Links aren't followed. */
export async function listFiles(workspace: Workspace, signal: AbortSignal): Promise<string[]> {
  return (await ripgrep(workspace, [...(await ignoreOptions(workspace, signal)), "--files"], signal)).paths;
}

/** As many of those files as are found within a count and a time. */
export async function firstFiles(
  workspace: Workspace,
  limit: number,
  signal: AbortSignal,
): Promise<string[]> {
  const child = start(workspace, [...(await ignoreOptions(workspace, signal)), "--files"], signal);
  // The signal ends the listing, not the search.
  child.on("error", () => {}).stderr.resume();
  const paths: string[] = [];
  let rest = "";
  for await (const chunk of child.stdout.setEncoding("utf8")) {
    const names = `${rest}${chunk}`.split("\0");
    rest = names.pop() ?? "";
    if (paths.push(...names) >= limit) break;
  }
  child.kill();
  return paths;
}

/** Every file in which a line may match. The caller's own regular expression has the last word. */
export async function filesThatMayMatch(
  workspace: Workspace,
  regex: RegExp,
  signal: AbortSignal,
): Promise<string[]> {
  const search = [...(await ignoreOptions(workspace, signal)), "--files-with-matches", "--text"];
  const [matching, undecoded] = await Promise.all([
    ripgrep(workspace, [...search, "--pcre2", "--crlf", `--regexp=${asPcre(regex)}`], signal),
    ripgrep(workspace, [...search, `--regexp=${NEEDS_DECODING}`], signal),
  ]);
  return matching.incomplete
    ? listFiles(workspace, signal)
    : [...new Set([...matching.paths, ...undecoded.paths])];
}

/**
 * A pattern that matches at least where this one does. In JavaScript `\d` and `\w` are ASCII, and an
 * escaped letter without a meaning is that letter. A negative lookaround would see the line's ending here.
 */
function asPcre({ source, ignoreCase }: RegExp): string {
  const translated = source
    .replace(/\\.|\[(?:\\.|[^\]\\])*\]|(\(\?<?!)/g, (whole, lookaround?: string) =>
      lookaround ? "(?:|" : whole,
    )
    .replace(/\\u([\da-f]{4})|\\(.)|\[\^\]/gi, (whole, code?: string, escaped?: string) => {
      if (code) return `\\x{${code}}`;
      if (!escaped) return "[\\s\\S]";
      return /[aeghijlmoqyzACEFGHIJKLMNOQRTUVXYZ]/.test(escaped) ? escaped : whole;
    });
  return `(?aD)(?aW)${ignoreCase ? "(?i)" : ""}${translated}`;
}

/** Ignore files above the workspace count up to its repository's root, and so does the person's global one, unless they would hide all of it. */
async function ignoreOptions(workspace: Workspace, signal: AbortSignal): Promise<string[]> {
  // ripgrep's own reading of git's settings follows no includes.
  const personal = workspace.isConfined ? undefined : await globalIgnoreFile(workspace.project.root);
  const options = [
    ...(isInRepository(workspace, workspace.root) ? [] : ["--no-require-git"]),
    ...(personal && existsSync(personal) ? [`--ignore-file=${personal}`] : []),
  ];
  const child = start(workspace, [...options, "--files", "--quiet"], signal);
  const [code] = await once(child, "exit");
  return code === 0 ? options : ["--no-require-git", "--no-ignore-parent"];
}

function isInRepository(workspace: Workspace, folder: string): boolean {
  if (!workspace.isGranted(folder)) return false;
  return (
    existsSync(join(folder, ".git")) ||
    (dirname(folder) !== folder && isInRepository(workspace, dirname(folder)))
  );
}

function start(workspace: Workspace, args: string[], signal: AbortSignal): Child {
  const { root, hidden } = workspace;
  const leftOut = hidden.map((path) => `--glob=!/${relative(root, path).replace(/[\\*?[\]{}]/g, "\\$&")}`);
  const common = [
    "--no-config",
    "--no-ignore-global",
    "--no-ignore-messages",
    "--hidden",
    "--null",
    "--glob=!.git",
  ];
  const reader = workspace.reader(rgPath, [...common, ...leftOut, ...args]);
  try {
    const stdio: StdioOptions = ["ignore", "pipe", "pipe", ...reader.descriptors];
    return spawn(reader.program, reader.args, { cwd: root, signal, stdio }) as Child;
  } finally {
    reader.close();
  }
}

async function ripgrep(workspace: Workspace, args: string[], signal: AbortSignal): Promise<Listing> {
  const child = start(workspace, args, signal);
  const [output, complaints] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { paths: output.split("\0").slice(0, -1), incomplete: /PCRE2|regex|not allowed/.test(complaints) };
}

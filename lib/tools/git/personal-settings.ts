import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

// The git settings of the person who runs the server. `git config` only reads: it runs nothing that they name.

export type Setting = [key: string, value: string];

const parsed = new Map<string, { text: string; settings: Setting[] }>();

function gitFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
}

/** The files that git reads as global settings. A later one overrides an earlier one. */
export function globalConfigFiles(): string[] {
  const { GIT_CONFIG_GLOBAL } = process.env;
  return GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(gitFolder(), "config"), join(homedir(), ".gitconfig")];
}

/** What git reads where no setting names another file. */
export function defaultFileSettings(): Setting[] {
  return [
    ["core.excludesfile", join(gitFolder(), "ignore")],
    ["core.attributesfile", join(gitFolder(), "attributes")],
  ];
}

/** One file's own settings, in order. A file that is missing has none. */
export async function settingsIn(file: string): Promise<Setting[]> {
  const text = await readFile(file, "utf8").catch(() => "");
  const known = parsed.get(file);
  if (!text || known?.text === text) return text && known ? known.settings : [];
  const listed = await gitConfig(["--file", file, "--no-includes", "--list"], "/");
  // A key without a value is true.
  const settings = listed.map((item): Setting => {
    const [key = "", ...lines] = item.split("\n");
    return [key, lines.length > 0 ? lines.join("\n") : "true"];
  });
  parsed.set(file, { text, settings });
  return settings;
}

/** The file of ignore rules that holds in all of the person's repositories, as seen from one folder. */
export async function globalIgnoreFile(folder: string): Promise<string> {
  const found = await gitConfig(["--show-scope", "--type=path", "--get-all", "core.excludesfile"], folder);
  // A repository's own setting is the agent's to write, and could name any file.
  const scope = found.findLastIndex((item, index) => index % 2 === 0 && /^(global|system)$/.test(item));
  return (scope >= 0 && found[scope + 1]) || join(gitFolder(), "ignore");
}

async function gitConfig(args: string[], cwd: string): Promise<string[]> {
  const ran = promisify(execFile)("git", ["config", "--null", ...args], { cwd, timeout: 5000 });
  return (await ran.catch(() => ({ stdout: "" }))).stdout.split("\0").slice(0, -1);
}

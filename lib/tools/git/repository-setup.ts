import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { ellipsize } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { isInside, type Workspace } from "../files/workspace";
import { findRepository } from "../sandbox/repository";
import { globalConfigFiles, type Setting, settingsIn } from "./personal-settings";

/** What neither runs a program nor says where data goes. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf)|user\.(name|email)|branch\..+\.(merge|rebase)|remote\..+\.fetch|submodule\..+\.active)$/;
const INCLUDE = /^include(if\..+)?\.path$/;
/** Only what can hide no shell syntax is left out. */
const LOGIN_IN_ADDRESS = /(https?:\/\/)[\w.%:-]+@/g;
const MAX_INCLUDES = 100;
const MAX_SHOWN_CHARS = 100_000;

/** A hook, or the lines of a config file, by its path from the workspace. */
export interface SetupFile {
  path: string;
  text: string;
}

/**
 * The hooks and the git settings of a workspace's repositories that the agent could have written.
 * In a copy, that leaves out what the project has too. Without a repository, it is `undefined`.
 */
export async function agentsGitSetup(workspace: Workspace): Promise<SetupFile[] | undefined> {
  const repositories = await find(workspace.root, ["."], "-name .git -prune");
  // From a copy, git doesn't get to the repository around the project.
  const top = workspace.isCopy ? undefined : (await findRepository(workspace))?.top;
  if (top && top !== workspace.root) repositories.push(relative(workspace.root, join(top, ".git")));
  if (repositories.length === 0) return undefined;
  const own = await setupOf(workspace, repositories);
  const trusted = workspace.isCopy
    ? await setupOf(workspace.project, repositories)
    : new Map<string, string[]>();
  const files = [...own].flatMap(([path, items]) => {
    // Hooks among the files can come with a checkout that the command itself makes, so their folder is always named.
    const added = items.filter(
      (item) => item.startsWith("core.hookspath ") || !trusted.get(path)?.includes(item),
    );
    return added.length > 0 ? { path, text: added.join("\n").replace(LOGIN_IN_ADDRESS, "$1…@") } : [];
  });
  if (JSON.stringify(files).length > MAX_SHOWN_CHARS) throw cannotShow("they are too long");
  return files;
}

function cannotShow(why: string): CodedError {
  return new CodedError(
    "not_permitted",
    `The user can't be shown the git hooks and settings here, because ${why}. So no command runs outside the sandbox.`,
  );
}

/** Another user's private folder, such as a container's data, holds nothing that the agent wrote or git can read. */
async function find(cwd: string, starts: string[], wanted: string): Promise<string[]> {
  const tests = `( -type d ! -user ${process.getuid?.()} ! -perm -005 ) -prune -o ${wanted} -print0`;
  const { stdout } = await promisify(execFile)("find", [...starts, ...tests.split(" ")], {
    cwd,
    timeout: 60_000,
  }).catch((error: unknown) => {
    throw cannotShow(
      `the search for them failed (${ellipsize(String(Object(error).stderr).trim(), 300) || "it took too long"})`,
    );
  });
  return stdout.split("\0").slice(0, -1).sort();
}

/** The repositories that git keeps for submodules, which a command can check out again, and for other worktrees. */
async function gitFoldersIn(common: string): Promise<string[]> {
  const starts = ["modules", "worktrees"].filter((name) => existsSync(`${common}/${name}`));
  const heads = starts.length > 0 ? await find(common, ["-L", ...starts], "-name HEAD") : [];
  return heads.map((head) => `${common}/${dirname(head)}`);
}

/** For each file, a hook's whole text or a config's settings. Paths stay as written, since `..` after a link isn't its parent. */
async function setupOf({ root, secrets }: Workspace, repositories: string[]): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  let includes = 0;

  /** A file's path from the root, if commands can write it. Any other is the person's own, and only named. */
  async function agentsFile(file: string): Promise<string | undefined> {
    const real = await realpath(file).catch(() => undefined);
    const stats = real && (await stat(real));
    if (!stats || stats.isDirectory()) return undefined;
    const path = relative(root, real);
    if (!isInside(real, root)) {
      if (secrets.some((secret) => isInside(real, secret)))
        throw cannotShow(`${relative(root, file)} leads into Weft's own folders`);
      if (isInside(resolve(file), root)) found.set(relative(root, file), [`A link to ${real}`]);
      return undefined;
    }
    if (!stats.isFile() || stats.size > MAX_SHOWN_CHARS) throw cannotShow(`${path} is no short text`);
    return path;
  }
  async function readWhole(file: string): Promise<void> {
    const path = await agentsFile(file);
    const text = path && (await readFile(file, "utf8")).replace(/[\r\n]+$/, "");
    if (path && text) found.set(path, [text]);
  }
  async function readConfig(file: string): Promise<Setting[]> {
    const path = await agentsFile(file);
    if (!(await stat(file).catch(() => undefined))?.isFile()) return [];
    const settings = (await settingsIn(file)).filter(([key]) => !HARMLESS.test(key));
    if (path)
      found.set(
        path,
        settings.map(([key, value]) => `${key} = ${value}`),
      );
    const included: Setting[] = [];
    // An include counts whatever its condition, which the command itself can make true.
    for (const [, value] of settings.filter(([key]) => INCLUDE.test(key))) {
      if (++includes > MAX_INCLUDES) throw cannotShow("they include too many files");
      included.push(...(await readConfig(pathFrom(dirname(file), value))));
    }
    return [...settings, ...included];
  }
  async function follow(pointer: string): Promise<string | undefined> {
    await readWhole(pointer);
    const text =
      (await stat(pointer).catch(() => undefined))?.isFile() &&
      (await readFile(pointer, "utf8")).replace(/[\r\n]+$/, "");
    return text ? pathFrom(dirname(pointer), text.replace(/^gitdir: /, "")) : undefined;
  }

  const personal = (await Promise.all(globalConfigFiles().map(settingsIn))).flat();
  /** Returns the folder that holds its config and its hooks. */
  async function readRepository(gitFolder: string, top: string): Promise<string> {
    const common = (await follow(`${gitFolder}/commondir`)) || gitFolder;
    const settings = [
      ...personal,
      ...(await readConfig(`${common}/config`)),
      ...(await readConfig(`${gitFolder}/config.worktree`)),
    ];
    const moved = settings.flatMap(([key, value]) => (key === "core.hookspath" ? pathFrom(top, value) : []));
    // Husky keeps stubs in `_`, which run the scripts beside that folder.
    const beside = moved.filter((folder) => basename(folder) === "_").map(dirname);
    for (const folder of [`${common}/hooks`, ...moved, ...beside, `${common}/remotes`, `${common}/branches`])
      for (const name of (await readdir(folder).catch(() => [])).sort())
        if (!name.endsWith(".sample")) await readWhole(`${folder}/${name}`);
    return common;
  }

  for (const entry of repositories.map((path) => join(root, path))) {
    const common = await readRepository((await follow(entry)) || entry, dirname(entry));
    for (const inner of await gitFoldersIn(common)) await readRepository(inner, inner);
  }
  return found;
}

function pathFrom(folder: string, written: string): string {
  const path = written.replace(/^~(?=\/)/, homedir());
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

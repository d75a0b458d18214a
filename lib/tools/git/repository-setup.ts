import { execFile } from "node:child_process";
import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { CodedError } from "@/lib/engine/coded-error";
import { isInside, type Workspace } from "../files/workspace";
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
  const repositories = await findGitEntries(workspace.root);
  if (repositories.length === 0) return undefined;
  const own = await setupOf(workspace, repositories);
  const trusted = workspace.isCopy
    ? await setupOf(workspace.project, repositories)
    : new Map<string, string[]>();
  const files = [...own].flatMap(([path, items]) => {
    const added = items.filter((item) => !trusted.get(path)?.includes(item));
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

/** Every `.git`, folder or file, by its path from the root. */
async function findGitEntries(root: string): Promise<string[]> {
  const search = promisify(execFile)("find", [".", "-name", ".git", "-prune", "-print0"], {
    cwd: root,
    timeout: 60_000,
  });
  const { stdout } = await search.catch(() => {
    throw cannotShow("the workspace can't be searched for them");
  });
  return stdout.split("\0").slice(0, -1).sort();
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
  async function readWhole(file: string): Promise<string | undefined> {
    const path = await agentsFile(file);
    const text = path && (await readFile(file, "utf8")).replace(/[\r\n]+$/, "");
    if (path && text) found.set(path, [text]);
    return text;
  }
  async function readConfig(file: string): Promise<Setting[]> {
    const path = await agentsFile(file);
    if (!path) return [];
    const settings = (await settingsIn(file)).filter(([key]) => !HARMLESS.test(key));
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
    const text = await readWhole(pointer);
    return text && pathFrom(dirname(pointer), text.replace(/^gitdir: /, ""));
  }

  const personal = (await Promise.all(globalConfigFiles().map(settingsIn))).flat();
  for (const entry of repositories.map((path) => join(root, path))) {
    const gitFolder = (await follow(entry)) || entry;
    const common = (await follow(`${gitFolder}/commondir`)) || gitFolder;
    const settings = [
      ...personal,
      ...(await readConfig(`${common}/config`)),
      ...(await readConfig(`${gitFolder}/config.worktree`)),
    ];
    const moved = settings.flatMap(([key, value]) =>
      key === "core.hookspath" ? pathFrom(dirname(entry), value) : [],
    );
    // Husky keeps stubs in `_`, which run the scripts beside that folder.
    const beside = moved.filter((folder) => basename(folder) === "_").map(dirname);
    for (const folder of [`${common}/hooks`, ...moved, ...beside, `${common}/remotes`, `${common}/branches`])
      for (const name of (await readdir(folder).catch(() => [])).sort())
        if (!name.endsWith(".sample")) await readWhole(`${folder}/${name}`);
  }
  return found;
}

function pathFrom(folder: string, written: string): string {
  const path = written.replace(/^~(?=\/)/, homedir());
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

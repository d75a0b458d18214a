import { existsSync, watch } from "node:fs";
import { lstat, readFile, realpath, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { isInside, type Workspace } from "../files/workspace";
import { type Mount, readOnly, writable } from "./mounts";

/** What git runs, or reads to find what to run. The person's own git would do so outside the sandbox. */
const GUARDED = ["hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"];
const POINTER_BYTES = 64 * 1024;

/** The git repository that a workspace is, or is part of. */
export interface Repository {
  /** The top of the working tree. */
  top: string;
  gitDir: string;
  /** The main repository's `.git`, which a linked worktree shares. */
  commonDir: string;
}

export async function findRepository({ root, secrets }: Workspace): Promise<Repository | undefined> {
  const home = await realpath(homedir()).catch(() => homedir());
  const isWeftsOwn = (path: string): boolean => secrets.some((secret) => isInside(path, secret));
  let top = root;
  while (!existsSync(join(top, ".git"))) {
    top = dirname(top);
    if (isInside(home, top) || isWeftsOwn(root)) return undefined;
  }
  const repository = await readRepository(top).catch(() => undefined);
  if (!repository || repository.gitDir === join(root, ".git")) return repository;
  const [marker, own] = await Promise.all([lstat(join(top, ".git")), stat(root)]);
  const isTrusted =
    marker.uid === own.uid &&
    !isInside(repository.gitDir, root) &&
    !isWeftsOwn(repository.commonDir) &&
    !isInside(home, repository.commonDir);
  return isTrusted ? repository : undefined;
}

/** The agent can rewrite a `.git` file, so one counts only if the repository points back at it. */
async function readRepository(top: string): Promise<Repository | undefined> {
  const marker = join(top, ".git");
  if ((await lstat(marker)).isDirectory())
    return existsSync(join(marker, "HEAD")) ? { top, gitDir: marker, commonDir: marker } : undefined;
  const follow = async (file: string, pattern: RegExp): Promise<string | undefined> => {
    const stats = await lstat(file).catch(() => undefined);
    const target =
      stats?.isFile() && stats.size < POINTER_BYTES && pattern.exec(await readFile(file, "utf8"))?.[1];
    return target ? realpath(resolve(dirname(file), target)) : undefined;
  };
  const gitDir = await follow(marker, /^gitdir: (.+)/);
  if (!gitDir) return undefined;
  const back = await follow(join(gitDir, "gitdir"), /^(.+)\/\.git\s*$/);
  if (basename(dirname(gitDir)) === "worktrees" && back === top)
    return { top, gitDir, commonDir: dirname(dirname(gitDir)) };
  const isSubmodule = (await follow(join(gitDir, "config"), /^\s*worktree\s*=\s*"?(.+?)"?\s*$/m)) === top;
  return isSubmodule ? { top, gitDir, commonDir: gitDir } : undefined;
}

/** Mounts for the parts of a repository that lie outside the workspace, and the function that ends their watch. */
export async function openRepository(
  { top, gitDir, commonDir }: Repository,
  root: string,
): Promise<{ mounts: Mount[]; close(): Promise<void> }> {
  const folders = [...new Set([commonDir, gitDir])].filter((folder) => !isInside(folder, root));
  const guarded = folders.flatMap((folder) => GUARDED.map((name) => join(folder, name)));
  // A main repository has no `commondir` of its own making, so one is left over from a crash.
  if (folders.includes(commonDir)) await rm(join(commonDir, "commondir"), { force: true });
  const present = guarded.filter((path) => existsSync(path));

  // A mount needs something to cover, so what doesn't exist yet is removed if it appears. The person
  // may add a worktree meanwhile, and a planted one has no effect on theirs.
  const absent = guarded.filter((path) => !present.includes(path) && basename(path) !== "worktrees");
  const sweep = async (): Promise<void> => {
    await Promise.allSettled(absent.map((path) => rm(path, { recursive: true, force: true })));
  };
  const watchers = folders.map((folder) =>
    watch(folder, (_, name) => GUARDED.includes(name ?? "") && sweep()).on("error", () => {}),
  );
  return {
    mounts: [
      ...(top === root ? [] : [readOnly(top)]),
      ...folders.map((folder) => writable(folder)),
      ...present.map((path) => readOnly(path)),
    ],
    close(): Promise<void> {
      for (const watcher of watchers) watcher.close();
      return sweep();
    },
  };
}

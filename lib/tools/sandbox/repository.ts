import { constants, existsSync, lstatSync, watch } from "node:fs";
import { lstat, mkdir, open, realpath, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { inFolder } from "../files/folders";
import { isInside, type Workspace } from "../files/workspace";
import { type Mount, readOnly, writable } from "./mounts";

const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;
/** What git runs, or reads to find what to run. The person's own git would do so outside the sandbox. */
const GUARDED = ["hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"];
const WORKTREE_CONFIG = /^\s*worktreeConfig\s*=\s*(true|yes|on|1)/im;
const SMALL_FILE_BYTES = 64 * 1024;

/** The git repository that a workspace is, or is part of. */
export interface Repository {
  /** The top of the working tree. */
  top: string;
  gitDir: string;
  /** The main repository's `.git`, which a linked worktree shares. */
  commonDir: string;
}

export async function findRepository(workspace: Workspace): Promise<Repository | undefined> {
  const { root, secrets, project } = workspace;
  // A copy has the repositories that lie in its project, but not one around it.
  if (root !== project.root && !existsSync(join(root, ".git"))) {
    const around = await findRepository(project);
    return around?.top === project.root ? undefined : around;
  }
  const isWeftsOwn = (path: string): boolean => secrets.some((secret) => isInside(path, secret));
  if (isWeftsOwn(root) && !existsSync(join(root, ".git"))) return undefined;
  const home = await realpath(homedir()).catch(() => homedir());
  let top = root;
  while (!existsSync(join(top, ".git"))) {
    top = dirname(top);
    if (isInside(home, top)) return undefined;
  }
  const repository = await readRepository(top).catch(() => undefined);
  if (!repository || !Object.values(repository).every((path) => workspace.isGranted(path))) return undefined;
  if (repository.gitDir === join(root, ".git")) return repository;
  if (root !== project.root) return undefined;
  const [marker, own] = await Promise.all([lstat(join(top, ".git")), stat(root)]);
  const isTrusted =
    marker.uid === own.uid &&
    !isInside(repository.gitDir, root) &&
    !isWeftsOwn(repository.commonDir) &&
    !isInside(home, repository.commonDir);
  return isTrusted ? repository : undefined;
}

/** Read from `HEAD`, because git itself would run what the repository's config names. */
export async function branchOf(workspace: Workspace): Promise<string | undefined> {
  const repository = await findRepository(workspace);
  const head = repository && (await readSmallFile(join(repository.gitDir, "HEAD")));
  // With reftables, HEAD names a placeholder that starts with a dot.
  const [, branch, commit] = /^(?:ref: refs\/heads\/([^.\n].*)|([\da-f]{7}))/.exec(head ?? "") ?? [];
  return branch?.trim().slice(0, 250) ?? commit;
}

/** A command can put a link there at any time, or a pipe, whose read would never end. */
export function readSmallFile(path: string): Promise<string | undefined> {
  return inFolder(dirname(path), async (pinned) => {
    const file = await open(join(pinned, basename(path)), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = await file.stat();
      return stats.isFile() && stats.size < SMALL_FILE_BYTES ? await file.readFile("utf8") : undefined;
    } finally {
      await file.close();
    }
  }).catch(() => undefined);
}

/** The agent can rewrite a `.git` file, so one counts only if the repository points back at it. */
async function readRepository(top: string): Promise<Repository | undefined> {
  const marker = join(top, ".git");
  if ((await lstat(marker)).isDirectory())
    return existsSync(join(marker, "HEAD")) ? { top, gitDir: marker, commonDir: marker } : undefined;
  const follow = async (file: string, pattern: RegExp): Promise<string | undefined> => {
    const target = pattern.exec((await readSmallFile(file)) ?? "")?.[1];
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

export interface OpenRepository {
  mounts: Mount[];
  /** Aborts when a read-only file is replaced from outside, which takes its mount away. */
  unguarded?: AbortSignal;
  close?(): Promise<void>;
}

/** Mounts the parts of a repository that lie outside the workspace, for a command that may change none of them. */
export function readOnlyRepository({ top, gitDir, commonDir }: Repository, root: string): OpenRepository {
  return {
    mounts: [...new Set([top, commonDir, gitDir])]
      .filter((path) => !isInside(path, root))
      .map((path) => readOnly(path)),
  };
}

/** Mounts and watches the parts of a repository that lie outside the workspace. */
export async function openRepository(
  { top, gitDir, commonDir }: Repository,
  root: string,
): Promise<OpenRepository> {
  const folders = [...new Set([commonDir, gitDir])].filter((folder) => !isInside(folder, root));
  // git never gives a main repository a `commondir`, and would take its config from where a planted one points.
  const removePlanted = async (): Promise<void> => {
    if (folders.includes(commonDir))
      await inFolder(commonDir, (pinned) => rm(join(pinned, "commondir"), { force: true })).catch(() => {});
  };
  await removePlanted();
  if (folders.length > 0) await createMountPoints(commonDir, folders);
  const guarded = folders
    .flatMap((folder) => GUARDED.map((name) => join(folder, name)))
    .filter((path) => existsSync(path));

  const unguarded = new AbortController();
  const inodeOf = (path: string): number | undefined => lstatSync(path, { throwIfNoEntry: false })?.ino;
  const inodes = new Map(
    guarded.filter((path) => /\/(hooks|config[^/]*)$/.test(path)).map((path) => [path, inodeOf(path)]),
  );
  const watchers = folders.map((folder) =>
    watch(folder, (_, name) => {
      const path = join(folder, name ?? "");
      if (name === "commondir") void removePlanted();
      if (inodes.has(path) && inodes.get(path) !== inodeOf(path)) unguarded.abort();
    }).on("error", () => {}),
  );
  return {
    mounts: [
      ...(top === root ? [] : [readOnly(top)]),
      ...folders.map((folder) => writable(folder)),
      ...guarded.map((path) => readOnly(path)),
    ],
    unguarded: unguarded.signal,
    close(): Promise<void> {
      for (const watcher of watchers) watcher.close();
      return removePlanted();
    },
  };
}

/** A mount needs something to cover. Empty, these mean to git what their absence does. */
async function createMountPoints(commonDir: string, folders: string[]): Promise<void> {
  await inFolder(commonDir, (pinned) => mkdir(join(pinned, "hooks"))).catch(() => {});
  const config = await readSmallFile(join(commonDir, "config"));
  if (config !== undefined && !WORKTREE_CONFIG.test(config)) return;
  // Only as a new file, since a link in its place could lead anywhere.
  for (const folder of folders)
    await inFolder(folder, (pinned) => writeFile(join(pinned, "config.worktree"), "", { flag: "wx" })).catch(
      () => {},
    );
}

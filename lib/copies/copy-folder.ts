import { existsSync } from "node:fs";
import { lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { listFolder } from "@/lib/tools/files/folders";
import { isInside, type Workspace } from "@/lib/tools/files/workspace";
import { findRepository, readSmallFile } from "@/lib/tools/sandbox/repository";
import { removeTree } from "@/lib/tools/sandbox/scratch";
import { duplicate, type Errand, partsOf } from "./duplicate";
import { runGitScript } from "./git";

interface Copying {
  from: Workspace;
  to: string;
  parts: string[];
  /** The paths among the parts at which there is a `.git`. */
  repositories: string[];
}

/** Unties a copied `.git` from the original's other worktrees, its working tree, and a git that was running there. */
const UNTIE = `
rm -rf "$1/worktrees" "$1/index.lock" "$1/commondir" "$1/gitdir" "$1/locked"
for file in "$1/config" "$1/config.worktree"; do
  [ -f "$file" ] || continue
  git config --file "$file" --unset-all core.worktree
  git config --file "$file" --unset-all core.bare
done`;

/** Copies a folder so that each repository in it has a `.git` of its own. Returns the paths that were left out. */
export async function copyFolder(
  { from, to, parts, repositories }: Copying,
  errand: Errand,
): Promise<string[]> {
  const leftOut = await duplicate({ from: from.root, to, parts }, errand);
  for (const path of repositories.filter((each) => each.isWellFormed())) {
    const [original, own] = [join(from.root, path), join(to, path)];
    const stats = await lstat(own).catch(() => undefined);
    if (!stats) continue;
    if (stats.isDirectory()) {
      // A `git gc` meanwhile moves objects from where `cp` has yet to look to where it has been.
      if ((await packsIn(original)) !== (await packsIn(own))) {
        await removeTree(own);
        await duplicate({ from: from.root, to, parts: [path] }, errand);
      }
      if (!(await isTied(own))) continue;
    } else if (await staysInside(own, to)) continue;
    else if (!(await copyPointedAt(from.at(dirname(original)), own, errand))) {
      leftOut.push(path);
      continue;
    }
    await runGitScript(UNTIE, [own], { readable: [], writable: [to] }, errand);
  }
  return leftOut;
}

async function packsIn(gitDir: string): Promise<string> {
  const entries = await listFolder(join(gitDir, "objects/pack")).catch(() => []);
  return entries
    .flatMap(({ name }) => (name.endsWith(".pack") ? name : []))
    .sort()
    .join();
}

async function isTied(gitDir: string): Promise<boolean> {
  const config = (await readSmallFile(join(gitDir, "config"))) ?? "";
  return (
    /^\s*worktree\s*=/im.test(config) ||
    ["worktrees", "index.lock"].some((name) => existsSync(join(gitDir, name)))
  );
}

/** A submodule's `.git` file names its repository by a relative path, which holds in the copy too. */
async function staysInside(marker: string, root: string): Promise<boolean> {
  const target = /^gitdir: (.+)/.exec((await readSmallFile(marker)) ?? "")?.[1];
  return (
    !!target &&
    !isAbsolute(target) &&
    !target.includes("/worktrees/") &&
    isInside(resolve(dirname(marker), target), root)
  );
}

/** Replaces a worktree's or a submodule's `.git` file with the repository that it leads to. One that can't be trusted only goes. */
async function copyPointedAt(top: Workspace, marker: string, errand: Errand): Promise<boolean> {
  await rm(marker);
  const repository = await findRepository(top);
  if (repository?.top !== top.root) return false;
  await mkdir(marker);
  for (const from of new Set([repository.commonDir, repository.gitDir])) {
    const parts = await partsOf(from, [join(from, "worktrees"), join(from, "modules")]);
    await duplicate({ from, to: marker, parts }, errand);
  }
  return true;
}

/**
 * A copy of a repository's subfolder lacks the ignore files above it. Their rules that hold at any depth
 * go into the folder above the copy, where a search finds them.
 */
export async function inheritIgnoreRules(project: Workspace, copyRoot: string): Promise<void> {
  const top = (await findRepository(project))?.top ?? project.root;
  let rules: string[] = [];
  for (let folder = project.root; folder !== top; ) {
    folder = dirname(folder);
    const lines = ((await readSmallFile(join(folder, ".gitignore"))) ?? "").split(/\r?\n/);
    rules = [...lines.filter((line) => /^!?(\*\*\/)?[^/]+\/?$/.test(line)), ...rules];
  }
  if (rules.length > 0) await writeFile(join(dirname(copyRoot), ".gitignore"), `${rules.join("\n")}\n`);
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { invalid, Refused } from "@/lib/protocol/errors";
import type { Workspace } from "@/lib/tools/files/workspace";
import { findRepository, type Repository } from "@/lib/tools/sandbox/repository";
import type { Errand } from "./duplicate";
import { runGit } from "./git";
import { copyLargeFiles } from "./lfs";

// git is asked in the copy only for the names of commits. All else runs in the project's repository,
// which borrows the copy's objects for the time, so no config or hook of the agent's has a say.

/**
 * Defines `own`, which runs git in the copy's `.git`, and `theirs` and `borrowing`, which run it in the project's.
 * None needs a working tree, and git refuses to start if the one that a submodule's config names is out of sight.
 */
const BOTH = String.raw`
export GIT_WORK_TREE=/
own() { git --git-dir="$copy" "$@"; }
theirs() { git --git-dir="$project" "$@"; }
borrowing() {
  # The path is quoted as in C, since a colon would split it.
  objects=$(own rev-parse --path-format=absolute --git-path objects | sed 's/["\\]/\\&/g')
  GIT_ALTERNATE_OBJECT_DIRECTORIES="\"$objects\"" git --git-dir="$project" "$@"
}
copy=$1 project=$2`;

/** Prints a count for each pair of arguments. A repository that git can't read counts as holding something. */
const COUNT = `${BOTH}
command -v git >/dev/null || exit 0
while [ $# -gt 0 ]; do
  copy=$1 project=$2; shift 2
  { own rev-parse -q --verify HEAD; own rev-parse --branches --tags; own rev-list -g refs/stash; } 2>/dev/null |
    if [ -n "$project" ]; then borrowing rev-list --count --stdin --not --all --reflog
    else own rev-list --count --stdin --not --remotes; fi 2>/dev/null || echo 1
done`;

/** Prints HEAD if the project lacks it or got it from here, and else the newest branch that it lacks. */
const TIP = `${BOTH}
theirs show-ref -q --verify "refs/heads/$3" && echo taken
head=$(own rev-parse -q --verify HEAD)
for tip in $head $(own for-each-ref --sort=-committerdate --format='%(objectname)' refs/heads); do
  [ -n "$(borrowing rev-list -1 "$tip" --not --all --reflog)" ] && { echo "tip $tip"; exit; }
done
case " $4 " in *" $head "*) echo "tip $head";; esac`;

/** The empty old value makes git refuse a branch that exists. */
const BRANCH = `${BOTH}
set -e
if [ -n "$(borrowing rev-list -1 "$4" --not --all)" ]; then
  borrowing rev-list --objects "$4" --not --all | borrowing pack-objects -q --stdout | theirs index-pack --strict --stdin >/dev/null
fi
theirs rev-list --objects --quiet "$4" --not --all
theirs update-ref -m "branch: Created from a chat's copy" "refs/heads/$3" "$4" ""`;

export interface Repositories {
  project: Workspace;
  /** The copy's. */
  root: string;
  /** Where the copy has a `.git`. */
  paths: string[];
}

interface Pair {
  own: string;
  /** The project's repository in the same place, if there is one. */
  theirs: Repository | undefined;
}

async function pairsOf({ project, root, paths }: Repositories): Promise<Pair[]> {
  const present = paths.filter((path) => path.isWellFormed() && existsSync(join(root, path)));
  return Promise.all(
    present.map(async (path) => {
      const top = dirname(join(project.root, path));
      const found = existsSync(join(project.root, path)) ? await findRepository(project.at(top)) : undefined;
      return { own: join(root, path), theirs: found?.top === top ? found : undefined };
    }),
  );
}

function foldersOf(pairs: Pair[]): string[] {
  return [...new Set(pairs.flatMap(({ theirs }) => (theirs ? [theirs.commonDir, theirs.gitDir] : [])))];
}

/** How many commits only the copy has, its stashes included. */
export async function countOwnCommits(repositories: Repositories, errand: Errand): Promise<number> {
  const pairs = await pairsOf(repositories);
  if (pairs.length === 0) return 0;
  const args = pairs.flatMap(({ own, theirs }) => [own, theirs?.gitDir ?? ""]);
  const folders = { readable: [repositories.root, ...foldersOf(pairs)], writable: [] };
  const { ending, output } = await runGit(COUNT, args, folders, errand);
  if (ending !== 0) throw new Error(`The copy's commits couldn't be counted: ${output}`);
  return output.split("\n").reduce((sum, line) => sum + (Number(line) || 0), 0);
}

/**
 * Gives the copy's commits a new branch in each of the project's repositories that they belong to, and returns
 * the commits at its tips. `branched` are those that had one before.
 */
export async function createBranch(
  repositories: Repositories,
  { name, branched }: { name: string; branched: string[] },
  errand: Errand,
): Promise<string[]> {
  const pairs = await pairsOf(repositories);
  const run = (
    script: string,
    pair: Pair,
    more: string[],
    { writes = false } = {},
  ): ReturnType<typeof runGit> => {
    const [root, theirs] = [repositories.root, foldersOf([pair])];
    const folders = writes
      ? { readable: [root], writable: theirs }
      : { readable: [root, ...theirs], writable: [] };
    return runGit(script, [pair.own, pair.theirs?.gitDir ?? "", name, ...more], folders, errand);
  };
  const shared = pairs.flatMap(({ own, theirs }) => (theirs ? { own, theirs } : []));
  if (!shared[0])
    throw new Refused(
      409,
      "no_commits",
      "This chat has no copy of a git repository, so it has no commits to bring.",
    );
  if (
    /^(-|HEAD$)/.test(name) ||
    (await run('git check-ref-format "refs/heads/$3"', shared[0], [])).ending !== 0
  )
    throw invalid(`git doesn't take ${JSON.stringify(name)} as a branch's name. Try one such as fix/login.`);

  const tips: { pair: (typeof shared)[number]; tip: string }[] = [];
  for (const pair of shared) {
    const { output } = await run(TIP, pair, [branched.join(" ")]);
    const tip = /^tip ([\da-f]{40,64})$/m.exec(output)?.[1];
    if (/^taken$/m.test(output) && (tip || pair === shared[0]))
      throw new Refused(
        409,
        "branch_exists",
        `The project has a branch ${name} already. Choose another name.`,
      );
    if (tip) tips.push({ pair, tip });
  }
  if (tips.length === 0)
    throw new Refused(
      409,
      "no_commits",
      "The copy has no commit that the project lacks. Apply brings its files.",
    );

  // A submodule's commit comes before the one that names it.
  for (const { pair, tip } of tips.sort((a, b) => b.pair.own.length - a.pair.own.length)) {
    await copyLargeFiles(pair.own, pair.theirs.commonDir);
    const { ending, output } = await run(BRANCH, pair, [tip], { writes: true });
    if (ending !== 0)
      throw new Refused(409, "branch_failed", `git didn't make the branch: ${output.trim().slice(0, 500)}`);
  }
  return tips.map(({ tip }) => tip);
}

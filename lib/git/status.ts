import { Refused } from "@/lib/protocol/errors";
import type { GitFile } from "@/lib/protocol/git";
import { type GitPlace, runGit } from "./run-git";

/** What differs from the last commit, below the workspace. */
export async function changedFiles(place: GitPlace): Promise<GitFile[]> {
  const options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
  const [status, prefix] = await Promise.all([
    runGit(place, ["status", ...options, "--", "."]),
    runGit(place, ["rev-parse", "--show-prefix"]),
  ]);
  if (status.ending !== 0)
    throw new Refused(
      409,
      "git_failed",
      status.ending === 127 ? "git isn't installed on the server." : "git can't read this repository.",
    );
  // A file that left the index but not the folder is listed twice, and first as deleted.
  const files = new Map<string, GitFile["status"]>();
  for (const [, code = "", path = ""] of [...status.output.matchAll(/(..) ([^\0]+)\0/gy)].reverse())
    files.set(path.slice(prefix.output.length - 1).replace(/\/$/, ""), statusOf(code));
  return [...files].map(([path, own]) => ({ path, status: own })).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** From the two letters for the index and the folder. */
function statusOf(code: string): GitFile["status"] {
  if (code === "??") return "untracked";
  if (/U|AA|DD/.test(code)) return "conflicted";
  return code.includes("D") ? "deleted" : code.includes("A") ? "added" : "modified";
}

/** The changed files at or below each path. */
export function filesAt(files: GitFile[], paths: string[]): GitFile[] {
  const isAt = (path: string, file: GitFile): boolean =>
    path === "." || file.path === path || file.path.startsWith(`${path}/`);
  const unknown = paths.filter((path) => !files.some((file) => isAt(path, file)));
  if (unknown.length > 0)
    throw new Refused(
      400,
      "unknown_path",
      `git has no change to commit at ${unknown.slice(0, 10).join(", ")}.`,
      {
        paths: unknown,
      },
    );
  return files.filter((file) => paths.some((path) => isAt(path, file)));
}

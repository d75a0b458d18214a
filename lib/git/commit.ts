import { tailOf } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import type { GitFile } from "@/lib/protocol/git";
import { type GitPlace, runGit } from "./run-git";

const QUOTED_CHARS = 4000;

/** Commits the files as they are in the folder, and returns the commit's id. Whatever else is staged stays so. */
export async function commit(place: GitPlace, files: GitFile[], message: string): Promise<string> {
  const write = (args: string[], some: GitFile[], signal = place.signal): ReturnType<typeof runGit> =>
    runGit({ ...place, signal }, [...args, "--", ...some.map(({ path }) => path)], { writes: true });
  // git commits only paths that it knows, so new files are announced first, and forgotten again if it refuses.
  const untracked = files.filter(({ status }) => status === "untracked");
  try {
    let result = untracked.length > 0 ? await write(["add", "--intent-to-add"], untracked) : undefined;
    if (!result?.ending)
      result = await write(
        ["commit", "--quiet", "--only", "--cleanup=whitespace", `--message=${message}`],
        files,
      );
    if (result.ending !== 0) {
      const said = tailOf(result.output.trim(), QUOTED_CHARS) || `git ended with ${result.ending}.`;
      throw new Refused(409, "commit_refused", `Nothing was committed.\n${said}`);
    }
  } catch (error) {
    if (untracked.length > 0)
      await write(
        ["rm", "--quiet", "--cached", "--force", "--ignore-unmatch"],
        untracked,
        AbortSignal.timeout(30_000),
      );
    throw error;
  }
  return (await runGit(place, ["rev-parse", "HEAD"])).output.trim();
}

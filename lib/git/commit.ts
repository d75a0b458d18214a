import { tailOf } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import type { GitFile } from "@/lib/protocol/git";
import { changeRepository, type GitPlace } from "./run-git";

const QUOTED_CHARS = 4000;

/**
 * Takes the message, and each file as `status:path`. The commit is built in an index of its own, so a refusal leaves
 * the real one alone, and a file that was only taken out of git goes, whatever lies under its name.
 */
const COMMIT = `
set -e
message=$1; shift
for state in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
  if [ -e "$(git rev-parse --git-path $state)" ]; then echo "Finish or abort the merge that is under way first."; exit 1; fi
done
for file; do
  case $file in conflicted:*)
    if grep -qs '^<<<<<<< ' -- "\${file#*:}"; then echo "\${file#*:} still has conflict markers."; exit 1; fi
  esac
done
paths() { for file; do case $file in $wanted) printf '%s\\0' "\${file#*:}";; esac; done; }
index="$(git rev-parse --absolute-git-dir)/index.weft"
trap 'rm -f "$index"' EXIT
git read-tree --reset --no-recurse-submodules --index-output="$index" $(git rev-parse -q --verify HEAD || echo --empty)
wanted='deleted:*'; paths "$@" | GIT_INDEX_FILE=$index git update-index -z --force-remove --stdin
wanted='[!d]*'; paths "$@" | GIT_INDEX_FILE=$index git update-index -z --add --remove --replace --stdin
GIT_INDEX_FILE=$index git commit --quiet --cleanup=whitespace --message="$message"
wanted='*'; paths "$@" | git --literal-pathspecs reset --quiet --pathspec-from-file=- --pathspec-file-nul || true
printf '\\ncommitted %s' "$(git rev-parse HEAD)"`;

/** Commits the files as their status says, and returns the commit's id. Whatever else is staged stays so. */
export async function commit(place: GitPlace, files: GitFile[], message: string): Promise<string> {
  const listed = files.map(({ status, path }) => `${status}:${path}`);
  const { ending, output } = await changeRepository(place, COMMIT, [message, ...listed]);
  const id = /\ncommitted (\w+)$/.exec(output)?.[1];
  if (ending === 0 && id) return id;
  const said = tailOf(output.trim(), QUOTED_CHARS) || `git ended with ${ending}.`;
  throw new Refused(409, "commit_refused", `Nothing was committed.\n${said}`);
}

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder } from "../files/folders";
import { isInside, type Workspace } from "../files/workspace";
import type { GivenFiles } from "./given-files";
import { type Mount, readOnly } from "./mounts";
import { readSmallFile } from "./repository";

const REASON = "It lies outside Weft's sandbox, where only the user can change it.\n";
/** What git reads of another worktree to list it, and to keep its commits and staged files. */
const SHOWN = /^(HEAD|gitdir|commondir|index|logs|refs|reftable|sharedindex\..*)$/;

/**
 * git takes a worktree that it can't see for one that was deleted, and `prune` or `gc` then drops its
 * index and its HEAD. So each shows as locked, like one on a disk that isn't mounted, and can't be written.
 */
export async function lockOtherWorktrees(
  { gitFolders, ownGitDir }: { gitFolders: string[]; ownGitDir: string | undefined },
  workspace: Workspace,
  given: GivenFiles,
): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const gitFolder of new Set(gitFolders)) {
    const worktrees = await listFolder(join(gitFolder, "worktrees")).catch(() => []);
    for (const { name } of worktrees.filter((entry) => entry.isDirectory())) {
      const folder = join(gitFolder, "worktrees", name);
      const marker = resolve(folder, (await readSmallFile(join(folder, "gitdir")))?.trim() ?? "");
      const isGone = workspace.isGranted(marker) && !existsSync(marker);
      if (isGone || folder === ownGitDir || isInside(marker, workspace.root)) continue;
      const entries = await listFolder(folder).catch(() => []);
      mounts.push(
        { kind: "empty", at: folder },
        readOnly(join(folder, "locked"), await given.put(REASON)),
        ...entries
          .filter((entry) => SHOWN.test(entry.name) && !entry.isSymbolicLink())
          .map((entry) => readOnly(join(folder, entry.name))),
      );
    }
  }
  return mounts;
}

import { existsSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { searchPath } from "../commands/environment";
import { isInside } from "../files/workspace";
import { GIVEN, type GivenFiles } from "./given-files";
import { type Mount, readOnly } from "./mounts";

export const GUARD_FOLDER = `${GIVEN}/bin`;

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * In a repository's subfolder, `.git` is writable and the files outside the workspace are not. git would
 * move HEAD and the index all the same, and skip those files. So a guard stands in for git, first on the PATH.
 */
export async function guardGit(top: string, root: string, given: GivenFiles): Promise<Mount[]> {
  const onPath = searchPath()
    .map((folder) => join(folder, "git"))
    .find((path) => existsSync(path));
  if (!onPath) return [];
  const real = realpathSync(onPath);
  // The system's git works from any place, so the guard can cover it too. Others may find their parts by their own path.
  const moved = isInside(real, "/usr/bin") ? `${GIVEN}/real/git` : undefined;
  const variables = { git: moved ?? real, top, inside: relative(top, root) };
  const head = Object.entries(variables).map(([name, value]) => `${name}=${quoted(value)}`);
  const script = await readFile(createRequire(import.meta.url).resolve("#subfolder-git"), "utf8");
  const guard = await given.put(`#!/bin/bash\n${head.join("\n")}\n${script}`);
  return [
    readOnly(`${GUARD_FOLDER}/git`, guard),
    ...(moved ? [readOnly(moved, real), readOnly(real, guard)] : []),
  ];
}

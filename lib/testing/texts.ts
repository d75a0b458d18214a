import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./machine";
import { writeFiles } from "./tool-rig";

/** Sixty numbered lines, with some of them replaced. */
export const numbered = (replaced = {}) =>
  Array.from({ length: 60 }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join("");

export const read = (...path) =>
  existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : undefined;

/** What `git merge-file` makes of three texts. `undefined` if they clash. */
export function mergedByGit({ ours, base, theirs }) {
  const folder = writeFiles(scratchFolder(), { ours, base, theirs });
  const { status, stdout } = spawnSync("git", ["merge-file", "-p", "ours", "base", "theirs"], {
    cwd: folder,
  });
  rmSync(folder, { recursive: true });
  return status === 0 ? String(stdout) : undefined;
}

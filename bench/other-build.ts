import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds a commit of this repository outside it, once, and returns the path of its `weft` command. */
export function buildCommit(commit: string): string {
  const hash = execFileSync("git", ["rev-parse", "--verify", "--end-of-options", `${commit}^{commit}`], {
    encoding: "utf8",
  });
  const folder = join(tmpdir(), `weft-bench-${hash.trim()}`);
  const stamp = join(folder, "built");
  if (!existsSync(stamp)) {
    mkdirSync(folder, { recursive: true });
    const archive = execFileSync("git", ["archive", hash.trim()], { maxBuffer: 2 ** 30 });
    execFileSync("tar", ["-x", "-C", folder], { input: archive });
    for (const args of [
      ["ci", "--include=dev", "--ignore-scripts", "--no-audit"],
      ["run", "build"],
    ])
      execFileSync("npm", args, { cwd: folder, stdio: ["ignore", 2, 2] });
    writeFileSync(stamp, "");
  }
  return join(folder, "bin/weft.mjs");
}

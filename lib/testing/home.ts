import { execFileSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { writeFiles } from "./tool-rig";

/** The server's home folder until the test ends. It isn't below /tmp, which a sandbox treats apart. */
export function homeWith(files = {}) {
  const home = realpathSync(mkdtempSync("/var/tmp/weft-home-"));
  vi.stubEnv("HOME", home);
  for (const name of Object.keys(process.env))
    if (/^(npm_config_|XDG_|PIP_|UV_|CARGO_HOME|CONDARC|GIT_)/i.test(name)) vi.stubEnv(name, undefined);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });
  return writeFiles(home, { ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n", ...files });
}

export const bash = (cwd, commands) =>
  execFileSync("bash", ["-ec", commands], { cwd, encoding: "utf8", stdio: "pipe" });

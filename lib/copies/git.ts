import { runToEnd } from "@/lib/tools/commands/process";
import { configVariables } from "@/lib/tools/git/config-variables";
import type { Enclosure } from "@/lib/tools/sandbox/sandbox";
import type { Errand } from "./duplicate";

/** These settings hold even where there is no sandbox. */
const SETTINGS = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.commitGraph": "false",
  "core.fsync": "all",
  "gc.auto": "0",
};

const VARIABLES = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  // A partial clone fetches what it lacks, with a program that its config names.
  GIT_ALLOW_PROTOCOL: "none",
  ...configVariables(Object.entries(SETTINGS)),
};

const MAX_MS = 10 * 60_000;

/** Runs a shell script that calls git on repositories which the agent could write. Its arguments stay text. */
export function runGitScript(
  script: string,
  args: string[],
  folders: Omit<Enclosure, "secrets">,
  { sandbox, secrets, signal }: Errand,
): ReturnType<typeof runToEnd> {
  const launch = sandbox.enclose(["/bin/sh", "-c", script, "sh", ...args], { ...folders, secrets });
  return runToEnd(
    { ...launch, env: { ...launch.env, ...VARIABLES } },
    AbortSignal.any([signal, AbortSignal.timeout(MAX_MS)]),
  );
}

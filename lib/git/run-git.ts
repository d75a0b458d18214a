import { type Launch, runToEnd } from "@/lib/tools/commands/process";
import type { Workspace } from "@/lib/tools/files/workspace";
import type { Command, Sandbox } from "@/lib/tools/sandbox/sandbox";

/** Where and for whom git runs. */
export interface GitPlace extends Pick<Command, "chatId" | "member"> {
  workspace: Workspace;
  sandbox: Sandbox;
  signal: AbortSignal;
}

export type GitResult = Awaited<ReturnType<typeof runToEnd>>;

/** The settings by which a repository makes git run a program, apart from its hooks. */
const PROGRAMS = String.raw`^(filter\..*\.(clean|smudge|process)|gpg\.(.*\.)?(program|defaultkeycommand)|trailer\..*\.(cmd|command))$`;

const USUAL: Record<string, string> = {
  "filter.lfs.clean": "git-lfs clean -- %f",
  "filter.lfs.smudge": "git-lfs smudge -- %f",
  "filter.lfs.process": "git-lfs filter-process",
};

/**
 * Runs git as the agent's commands run, and its arguments stay text. Without a sandbox, a repository's own programs
 * run only for a commit in a folder whose `.git` the agent can't write unasked.
 */
export async function runGit(place: GitPlace, args: string[], { writes = false } = {}): Promise<GitResult> {
  const isTrusted = place.sandbox.active || (writes && !place.workspace.isCopy);
  const settings = isTrusted ? [] : await withoutPrograms(place);
  return start(place, ["--literal-pathspecs", "--no-optional-locks", ...args], { writes, settings });
}

/** Gives each such setting the person's own value, or none. */
async function withoutPrograms(place: GitPlace): Promise<[string, string][]> {
  const { output } = await start(place, ["config", "--show-scope", "-z", "--get-regexp", PROGRAMS]);
  const settings = new Map([
    ["core.hooksPath", "/dev/null"],
    ["core.fsmonitor", "false"],
    ["gc.auto", "0"],
    ["maintenance.auto", "false"],
  ]);
  for (const [, scope, key = "", value = ""] of output.matchAll(/(\w+)\0([^\n\0]+)\n?([^\0]*)\0/g))
    settings.set(
      key,
      scope === "global" || scope === "system" ? value : (settings.get(key) ?? USUAL[key] ?? ""),
    );
  return [...settings];
}

async function start(
  { workspace, sandbox, signal, chatId, member }: GitPlace,
  args: string[],
  { writes = false, settings = [] }: { writes?: boolean; settings?: [string, string][] } = {},
): Promise<GitResult> {
  await workspace.requireRoot();
  const command: Command = {
    chatId,
    member,
    // A warning must not get among the paths that a reading command lists.
    cmd: `cd "$1" && shift && exec git "$@"${writes ? "" : " 2>/dev/null"}`,
    folder: workspace.root,
    network: false,
    restriction: writes ? undefined : "everything",
  };
  const { argv, env, ...launch }: Launch = await sandbox.prepare(command, workspace);
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
    ["GIT_CONFIG_COUNT", String(index + 1)],
    // A partial clone fetches what it lacks, with a program that its config names.
    ["GIT_ALLOW_PROTOCOL", "none"],
  ]);
  return runToEnd(
    {
      ...launch,
      argv: [...argv, "git", sandbox.active ? "." : workspace.root, ...args],
      env: { ...env, ...Object.fromEntries(variables) },
    },
    AbortSignal.any([signal, ...(launch.unguarded ? [launch.unguarded] : [])]),
  );
}

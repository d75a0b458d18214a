import { type Launch, runToEnd } from "@/lib/tools/commands/process";
import type { Workspace } from "@/lib/tools/files/workspace";
import { configVariables } from "@/lib/tools/git/config-variables";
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

/** A warning must not get among the paths that it lists. */
const READ = 'exec git --literal-pathspecs --no-optional-locks "$@" 2>/dev/null';

/** Runs a git command that only reads, as the agent's commands run. Without a sandbox, it runs no program of the repository's. */
export async function runGit(place: GitPlace, args: string[]): Promise<GitResult> {
  return start(place, READ, args, { settings: place.sandbox.active ? [] : await withoutPrograms(place) });
}

/**
 * Runs a script that may change the repository. Its arguments stay text. Without a sandbox,
 * hooks and filters run only in a folder whose `.git` the agent can't write unasked.
 */
export async function changeRepository(place: GitPlace, script: string, args: string[]): Promise<GitResult> {
  const isTrusted = place.sandbox.active || !place.workspace.isCopy;
  return start(place, script, args, {
    writes: true,
    settings: isTrusted ? [] : await withoutPrograms(place),
  });
}

/** Gives each such setting the person's own value, or none. */
async function withoutPrograms(place: GitPlace): Promise<[string, string][]> {
  const { output } = await start(place, READ, ["config", "--show-scope", "-z", "--get-regexp", PROGRAMS]);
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
  script: string,
  args: string[],
  { writes = false, settings = [] }: { writes?: boolean; settings?: [string, string][] } = {},
): Promise<GitResult> {
  await workspace.requireRoot();
  const command: Command = {
    chatId,
    member,
    cmd: `cd "$1" && shift || exit\n${script}`,
    folder: workspace.root,
    network: false,
    restriction: writes ? undefined : "everything",
  };
  const { argv, env, ...launch }: Launch = await sandbox.prepare(command, workspace);
  // A partial clone fetches what it lacks, with a program that its config names.
  const variables = settings.length > 0 && { ...configVariables(settings), GIT_ALLOW_PROTOCOL: "none" };
  return runToEnd(
    {
      ...launch,
      argv: [...argv, "git", sandbox.active ? "." : workspace.root, ...args],
      env: { ...env, ...variables },
    },
    AbortSignal.any([signal, ...(launch.unguarded ? [launch.unguarded] : [])]),
  );
}

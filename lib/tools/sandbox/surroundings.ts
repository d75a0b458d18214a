import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { NamedUser } from "@/lib/protocol/messages";
import { certificateFiles, commandEnvironment } from "../commands/environment";
import { isInside, type Workspace } from "../files/workspace";
import { GIT_CONFIG, gitSettings } from "./git-settings";
import type { GivenFiles } from "./given-files";
import type { SandboxHome } from "./home";
import type { Machine } from "./machine";
import { type Mount, readOnly } from "./mounts";
import { certificateMounts, packageSettings } from "./package-settings";
import { GUARD_FOLDER, guardGit } from "./subfolder-git";
import { resolverMounts, systemMounts } from "./system";
import { outermost, pythonFolders } from "./toolchains";

interface Wanted {
  workspace: Workspace;
  folder: string;
  network: boolean;
  member: NamedUser | undefined;
  /** The top of a repository that the workspace is only a part of, if the command may write to its `.git`. */
  enclosingTop: string | undefined;
  readOnlyGitFolders: string[];
}

interface Sources {
  machine: Machine;
  given: GivenFiles;
  home: SandboxHome;
  /** Further paths that commands may read, except those of members. */
  readable: string[];
  /** The folder of the person's own skills. */
  skills?: string;
  homeSkills?: string[];
}

export interface Surroundings {
  mounts: Mount[];
  env: NodeJS.ProcessEnv;
  /** The host's folders that it shows besides the system's. */
  shown: string[];
  skills: string[];
}

/** What a command finds around its workspace: the system, toolchains, a home, and the person's settings. */
export async function surroundingsOf(
  { workspace, folder, network, member, enclosingTop, readOnlyGitFolders }: Wanted,
  { machine, given, home, ...sources }: Sources,
): Promise<Surroundings> {
  const { root, shownRoot } = workspace;
  const isOutside = (path: string): boolean => !isInside(path, shownRoot);
  const skills = (
    await Promise.all([sources.skills, ...(member ? [] : (sources.homeSkills ?? []))].map(realEntries))
  ).flat();
  // A member could point a virtual environment at someone else's Python.
  const python = await pythonFolders(workspace, member ? [] : [root, folder]);
  const further = member ? [] : sources.readable;
  const shown = [...outermost([...machine.onPath, ...python]), ...further, ...skills].filter(isOutside);
  // A workspace that holds the person's home shows that home itself, with their settings as they are.
  const hasRealHome = homedir() !== "/" && !isOutside(homedir());
  const guard = enclosingTop ? await guardGit(enclosingTop, root, given) : [];
  const mounts = [
    ...systemMounts(),
    ...shown.map((path) => readOnly(path)),
    ...(hasRealHome ? [] : await home.prepare(shown, member ? [] : await packageSettings(given))),
    ...(await certificateMounts(certificateFiles())),
    ...(network ? resolverMounts() : []),
    ...(await gitSettings(given, member, readOnlyGitFolders)),
    ...guard,
  ].filter(({ at, kind }) => isOutside(at) || kind === "proc" || kind === "dev");

  const env = commandEnvironment({ network, ownHome: false, isOwn: !member });
  return {
    mounts,
    env: {
      ...env,
      ...(hasRealHome ? { HOME: homedir() } : home.variables(shown)),
      ...(isOutside(GIT_CONFIG) && { GIT_CONFIG_SYSTEM: GIT_CONFIG }),
      ...(guard.length > 0 && { PATH: [GUARD_FOLDER, env.PATH].join(delimiter) }),
    },
    shown,
    skills,
  };
}

/** The folder, and where the links in it lead. Each is a mount, so a folder of many skills isn't listed one by one. */
async function realEntries(folder: string | undefined): Promise<string[]> {
  if (!folder || !existsSync(folder)) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const paths = [
    folder,
    ...entries.flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : [])),
  ];
  return (await Promise.all(paths.map((path) => realpath(path).catch(() => [])))).flat();
}

import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describeError, errorCode } from "@/lib/common/text";
import type { NamedUser } from "@/lib/protocol/messages";
import { commandEnvironment } from "../commands/environment";
import type { Launch } from "../commands/process";
import { isInside, type Reader, type Workspace } from "../files/workspace";
import { SandboxHome } from "./home";
import { Loopbacks } from "./loopback";
import { hide, type Mount, mountArguments, readOnly, writable } from "./mounts";
import { OpenMounts } from "./open-mounts";
import { protect } from "./protect";
import { findRepository, openRepository, readOnlyRepository } from "./repository";
import { resolverMounts, systemMounts } from "./system";
import { foldersOnPath, outermost, pythonFolders } from "./toolchains";

const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];
/** A descriptor that the server inherited would reach past the sandbox. Only bash can close those above 9. */
const CLOSE_INHERITED =
  SHELL === "/bin/bash"
    ? [
        SHELL,
        "-c",
        `for fd in /proc/self/fd/*; do fd=\${fd##*/}; ((fd > 2)) && exec {fd}>&-; done; exec "$@"`,
        "sh",
      ]
    : [];
const GIT_CONFIG = "/tmp/.weft-gitconfig";
const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

export interface SandboxOptions {
  enabled: boolean;
  /** Where the workspaces' home folders are kept. */
  homes: string;
  /** Further paths that commands may read, except those of members. */
  readable: string[];
  /** The folder of the person's own skills, which commands may read too. */
  skills?: string;
}

export interface Command {
  /** A chat's commands share a loopback. */
  chatId: string;
  cmd: string;
  folder: string;
  network: boolean;
  /** What is read-only in the workspace. With either, so is a repository outside it. */
  restriction?: "everything" | string[];
  /** It runs for a member, so it gets nothing that is the server's person's own. */
  member?: NamedUser;
}

interface Machine {
  system: Mount[];
  onPath: string[];
  /** bubblewrap has `--size` from version 0.7. */
  canLimitSize: boolean;
  /** It has `--bind-fd` from 0.10, and in the distributions' updates of older versions. */
  canBindOpen: boolean;
  /** Where `nsenter` is missing or refused, each command has a loopback to itself. */
  loopbacks?: Loopbacks;
}

/** Runs commands in bubblewrap, or, where that can't work, as they are. */
export class Sandbox {
  private constructor(
    private readonly options: SandboxOptions,
    private readonly machine: Machine | undefined,
    /** Why commands aren't sandboxed. */
    readonly problem?: string,
  ) {}

  static async detect(options: SandboxOptions): Promise<Sandbox> {
    if (!options.enabled) return new Sandbox(options, undefined, "WEFT_SANDBOX is off");
    if (process.platform !== "linux") return new Sandbox(options, undefined, "bubblewrap needs Linux");
    const bwrap = (args: string[]): Promise<{ stdout: string }> =>
      promisify(execFile)("bwrap", args, { timeout: 5000 });
    try {
      const help = (await bwrap(["--help"])).stdout;
      const [canLimitSize, canBindOpen] = [help.includes("--size"), help.includes("--bind-fd")];
      const system = systemMounts();
      const trial = [...mountArguments(system, canLimitSize), SHELL, "-c", "true"];
      await bwrap([...ISOLATION, ...trial]);
      const loopbacks = await workingLoopbacks(["bwrap", ...ISOLATION, "--share-net", ...trial]);
      return new Sandbox(options, { system, onPath: foldersOnPath(), canLimitSize, canBindOpen, loopbacks });
    } catch (error) {
      const isRestricted =
        existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
      return new Sandbox(options, undefined, explainFailure(error, isRestricted));
    }
  }

  get active(): boolean {
    return this.machine !== undefined;
  }

  /** Why it can't hold a member to their folders. */
  get cannotConfine(): string | undefined {
    return (
      this.problem ?? (this.machine?.canBindOpen ? undefined : "bubblewrap is too old to have --bind-fd")
    );
  }

  /** The repository around a workspace, if commands can read all of it. */
  async enclosingRepository(workspace: Workspace): Promise<string | undefined> {
    const top = this.active ? (await findRepository(workspace))?.top : undefined;
    return top === workspace.root ? undefined : top;
  }

  async prepare(command: Command, workspace: Workspace): Promise<Launch> {
    const { cmd, folder, network, restriction, chatId, member } = command;
    const shell = [SHELL, "-c", "--", cmd];
    const { machine } = this;
    if (member && this.cannotConfine) throw new Error("A member's command can't run without the sandbox.");
    if (!machine) return { argv: shell, env: commandEnvironment({ network: true, ownHome: true }) };

    const { root } = workspace;
    const HOME = homedir() === "/" ? "/home/weft" : homedir();
    const repository = await findRepository(workspace);
    const skills = await realEntries(this.options.skills);
    const home = new SandboxHome(this.options.homes, root, member);
    // A member could point a virtual environment at someone else's Python.
    const python = await pythonFolders(workspace, member ? [] : [root, folder]);
    const readable = [...outermost([...machine.onPath, ...python]), ...(member ? [] : this.options.readable)];
    const outside = [
      ...machine.system,
      writable(HOME, home.folder),
      ...[...readable, ...skills].map((path) => readOnly(path)),
      ...(network ? resolverMounts() : []),
      readOnly(GIT_CONFIG, home.gitConfig),
    ].filter(({ at, kind }) => !isInside(at, root) || kind === "proc" || kind === "dev");
    await home.prepare(HOME, [
      ...outside,
      writable(root),
      ...(repository ? [writable(repository.commonDir)] : []),
    ]);
    await home.passOnGitIdentity(repository?.gitDir);

    const git =
      repository &&
      (restriction ? readOnlyRepository(repository, root) : await openRepository(repository, root));
    const opened = new OpenMounts();
    const close = async (): Promise<void> => {
      opened.close();
      await git?.close?.();
    };
    try {
      const own = [
        ...(git?.mounts ?? []),
        writable(root),
        ...(Array.isArray(restriction) ? protect(root, restriction, opened, machine.canBindOpen) : []),
      ];
      const mounts = withoutSecrets(workspace, [...outside, ...own], skills)
        .map((mount) =>
          restriction === "everything" && mount.kind === "writable" && isInside(mount.at, root)
            ? readOnly(mount.at)
            : mount,
        )
        .map((mount) => (member && !outside.includes(mount) ? opened.replace(mount) : mount));
      const launch: Launch = {
        argv: [
          "bwrap",
          ...ISOLATION,
          ...(network || machine.loopbacks ? ["--share-net"] : []),
          ...mountArguments(mounts, machine.canLimitSize),
          "--chdir",
          folder,
          ...CLOSE_INHERITED,
          ...shell,
        ],
        env: {
          ...commandEnvironment({ network, ownHome: false, ownName: !member }),
          HOME,
          ...(!isInside(GIT_CONFIG, root) && { GIT_CONFIG_SYSTEM: GIT_CONFIG }),
        },
        descriptors: machine.canBindOpen ? opened.descriptors : [],
        afterExit: close,
        unguarded: git?.unguarded,
      };
      return network || !machine.loopbacks ? launch : await machine.loopbacks.moveInto(chatId, launch);
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** Lets a program of Weft's own read a member's folders and no other, whatever links their commands make meanwhile. */
  confineReader(program: string, args: string[], workspace: Workspace): Reader | undefined {
    const { machine } = this;
    if (!machine?.canBindOpen) return undefined;
    workspace.requireGranted();
    let top = workspace.root;
    while (dirname(top) !== top && workspace.isGranted(dirname(top))) top = dirname(top);
    const folder = readOnly(top);
    const shown = withoutSecrets(workspace, [...machine.system, folder, readOnly(program)], []);
    const opened = new OpenMounts();
    const close = (): void => opened.close();
    try {
      const mounts = shown.map((mount) => (mount === folder ? opened.replace(mount) : mount));
      const options = [
        ...ISOLATION,
        ...mountArguments(mounts, machine.canLimitSize),
        "--chdir",
        workspace.root,
      ];
      return {
        program: "bwrap",
        args: [...options, program, ...args],
        descriptors: opened.descriptors,
        close,
      };
    } catch (error) {
      close();
      throw error;
    }
  }

  removeHome(workspaceRoot: string): Promise<void> {
    return new SandboxHome(this.options.homes, workspaceRoot).remove();
  }
}

/** A workspace may hold the data folder, which is hidden but for its skills. */
function withoutSecrets({ root, secrets }: Workspace, mounts: Mount[], skills: string[]): Mount[] {
  const covered = skills.filter((skill) =>
    secrets.some((secret) => isInside(secret, root) && isInside(skill, secret)),
  );
  const shown = [...mounts, ...covered.map((skill) => readOnly(skill))];
  return [...shown, ...secrets.flatMap((secret) => hide(secret, root, shown))];
}

async function workingLoopbacks(trial: string[]): Promise<Loopbacks | undefined> {
  const loopbacks = new Loopbacks();
  try {
    const {
      argv: [program = "", ...args],
      leave,
    } = await loopbacks.enter("");
    await promisify(execFile)(program, [...args, ...trial], { timeout: 5000 }).finally(leave);
    return loopbacks;
  } catch {
    return undefined;
  }
}

async function realEntries(folder: string | undefined): Promise<string[]> {
  if (!folder || !existsSync(folder)) return [];
  const names = await readdir(folder).catch(() => []);
  return (await Promise.all(names.map((name) => realpath(join(folder, name)).catch(() => [])))).flat();
}

export function explainFailure(error: unknown, isRestrictedByAppArmor: boolean): string {
  if (errorCode(error) === "ENOENT") return "bubblewrap isn't installed";
  const said = /bwrap: (.*)/.exec(describeError(error))?.[1] ?? "it failed to start";
  // These two are how bubblewrap fails under Ubuntu's restriction.
  return isRestrictedByAppArmor || /RTM_NEWADDR|setting up uid map/.test(said)
    ? `bubblewrap doesn't work here: ${said}. On Ubuntu 24.04, AppArmor blocks it: load its profile bwrap-userns-restrict, as "Ubuntu 24.04" in docs/tools.md shows`
    : `bubblewrap doesn't work here: ${said}`;
}

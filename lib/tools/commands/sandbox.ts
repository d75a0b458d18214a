import { execFile } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { describeError, errorCode } from "@/lib/protocol/text";
import { isInside, type Workspace } from "../files/workspace";
import { searchPath } from "./environment";

const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];
const SYSTEM = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/etc",
  "/opt",
  "/nix/store",
  "/run/systemd/resolve",
];
/** What a toolchain keeps beside its `bin`. Its other neighbours may be anything, so they stay out. */
const BESIDE_BIN = [
  "lib",
  "lib64",
  "libexec",
  "include",
  "share",
  "conf",
  "pkg",
  "versions",
  "version",
  "plugins",
  "pyenv.d",
  "installs",
  "pyvenv.cfg",
  "go.env",
  "VERSION",
];

interface Mount {
  at: string;
  args: string[];
}

/** Runs commands in bubblewrap, or, where that can't work, as they are. */
export class Sandbox {
  private constructor(
    private readonly mounts: Mount[],
    /** Why commands aren't sandboxed. */
    readonly problem?: string,
  ) {}

  static async detect(enabled: boolean): Promise<Sandbox> {
    if (!enabled) return new Sandbox([], "WEFT_SANDBOX is off");
    if (process.platform !== "linux") return new Sandbox([], "bubblewrap needs Linux");
    const mounts = [...systemMounts(), ...toolchainMounts()];
    try {
      await promisify(execFile)("bwrap", [...ISOLATION, ...inOrder(mounts), SHELL, "-c", "true"], {
        timeout: 5000,
      });
      return new Sandbox(mounts);
    } catch (error) {
      const said = /bwrap: (.*)/.exec(describeError(error))?.[1] ?? "it failed to start";
      return new Sandbox(
        [],
        errorCode(error) === "ENOENT"
          ? "bubblewrap isn't installed"
          : `bubblewrap doesn't work here: ${said}`,
      );
    }
  }

  get active(): boolean {
    return this.problem === undefined;
  }

  commandLine(cmd: string, workspace: Workspace, network: boolean): string[] {
    const shell = [SHELL, "-c", "--", cmd];
    if (!this.active) return shell;
    const { root, secrets } = workspace;
    const outside = this.mounts.filter(({ at }) => !isInside(at, root) || at === "/proc" || at === "/dev");
    const mounts = [...outside, bind(root), ...secrets.flatMap((secret) => hide(secret, root, outside))];
    return [
      "bwrap",
      ...ISOLATION,
      ...(network ? ["--share-net"] : []),
      ...inOrder(mounts),
      "--chdir",
      root,
      ...shell,
    ];
  }
}

const bind = (at: string): Mount => ({ at, args: ["--bind", at, at] });
const readOnly = (at: string): Mount => ({ at, args: ["--ro-bind-try", at, at] });
const empty = (at: string): Mount => ({ at, args: ["--tmpfs", at] });

function mask(at: string): Mount {
  return statSync(at).isDirectory() ? empty(at) : { at, args: ["--ro-bind", "/dev/null", at] };
}

/** Outer folders first, since a mount covers whatever was mounted below it before. */
function inOrder(mounts: Mount[]): string[] {
  return mounts.toSorted((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args);
}

/** The folders above a secret become mount points, which can't be renamed to uncover it. */
function hide(secret: string, root: string, outside: Mount[]): Mount[] {
  const isVisible =
    isInside(secret, root) ||
    outside.some(({ at, args }) => args[0] === "--ro-bind-try" && isInside(secret, at));
  if (!isVisible || !existsSync(secret)) return [];
  const pinned: Mount[] = [];
  for (let folder = dirname(secret); folder !== root && isInside(folder, root); folder = dirname(folder))
    pinned.push(bind(folder));
  return [...pinned, mask(secret)];
}

function systemMounts(): Mount[] {
  const folders = SYSTEM.filter((path) => existsSync(path)).map((at) =>
    lstatSync(at).isSymbolicLink() ? { at, args: ["--symlink", readlinkSync(at), at] } : readOnly(at),
  );
  return [
    ...folders,
    ...privateFiles("/etc", 3).map(mask),
    { at: "/proc", args: ["--proc", "/proc"] },
    { at: "/dev", args: ["--dev", "/dev"] },
    empty("/tmp"),
    ...(homedir() === "/" ? [] : [empty(homedir())]),
  ];
}

/** What isn't readable by all, which a server running as root could otherwise read. */
function privateFiles(folder: string, depth: number): string[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return [];
    if ((stats.mode & 0o004) === 0) return [path];
    return stats.isDirectory() && stats.mode & 0o001 && depth > 1 ? privateFiles(path, depth - 1) : [];
  });
}

function toolchainMounts(): Mount[] {
  const home = homedir();
  const onPath = searchPath().filter((folder) => existsSync(folder));
  const folders = [...onPath, ...onPath.map((folder) => realpathSync(folder))].flatMap((folder) => {
    const prefix = dirname(folder);
    if (prefix === home || !/^(bin|shims)$/.test(basename(folder))) return [folder];
    if (prefix === join(home, ".cargo")) return [folder, join(home, ".rustup")];
    const beside = prefix === join(home, ".local") ? ["lib"] : BESIDE_BIN;
    return [folder, ...beside.map((name) => join(prefix, name))];
  });
  const wanted = [...new Set(folders)].filter((path) => existsSync(path) && !isInside(home, path));
  const covered = (path: string): boolean =>
    [...SYSTEM, ...wanted].some(
      (other) => (other !== path || SYSTEM.includes(path)) && isInside(path, other),
    );
  return wanted.filter((path) => !covered(path)).map(readOnly);
}

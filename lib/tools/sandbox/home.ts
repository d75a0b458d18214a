import { createHash } from "node:crypto";
import { lstat, mkdir, readdir, realpath, rename, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import type { NamedUser } from "@/lib/protocol/messages";
import { inFolder } from "../files/folders";
import { isInside } from "../files/workspace";
import { type Mount, readOnly, writable } from "./mounts";
import { removeTree } from "./scratch";

/** Not the person's own home's path, where a file that a command put would only seem to be in their home. */
export const SANDBOX_HOME = "/sandbox-home";

/** What tools fill by themselves. A write there is no news, unless the command names the place. */
const CACHE =
  /^(go|\.(cache|npm|cargo|rustup|m2|gradle|nuget|dotnet|bun|deno|yarn|pnpm-store|gem|bundle|conda|java|pki|gnupg|local\/(share|state)|config\/go))$/;
/** Java reads its home from /etc/passwd, and not from HOME. */
const JAVA_TOOL_OPTIONS = `-Duser.home=${SANDBOX_HOME}`;
const MAX_LOOKED_AT = 2000;
const UV_PYTHONS = ".local/share/uv/python";

/** The home folder that one project's sandboxed commands keep their caches in. Each member has their own. */
export class SandboxHome {
  readonly folder: string;
  private readonly base: string;
  /** Where something is mounted or linked, relative to the home. */
  private readonly taken = new Set<string>();

  constructor(
    homes: string,
    private readonly workspaceRoot: string,
    private readonly member?: NamedUser,
  ) {
    this.base = join(homes, createHash("sha256").update(workspaceRoot).digest("hex").slice(0, 32));
    this.folder = join(this.base, member?.id ?? "", "home");
  }

  /**
   * Mounts the home, with `settings` in it. Tools look for themselves below `~`, so what is `readable`
   * in the person's home shows here too.
   */
  async prepare(readable: string[], settings: Mount[]): Promise<Mount[]> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const linked = await this.linkToWorkspace();
    const mirrored = readable
      .filter((path) => isInside(path, homedir()) && !(linked && isInside(path, linked)))
      .map((path) => readOnly(join(SANDBOX_HOME, relative(homedir(), path)), path));
    const inside = [...mirrored, ...settings];
    for (const { at } of inside) await this.clearWayTo(relative(SANDBOX_HOME, at));
    // uv installs further Pythons beside the person's, which are mounted one by one.
    const pythons = join(this.base, this.member?.id ?? "", "pythons");
    const hasPythons = "UV_PYTHON_INSTALL_DIR" in this.variables(readable);
    if (hasPythons) await mkdir(pythons, { recursive: true });
    const beside = hasPythons ? [writable(join(homedir(), UV_PYTHONS), pythons)] : [];
    return [writable(SANDBOX_HOME, this.folder), ...inside, ...beside];
  }

  /**
   * A virtual environment names its Python by path, and must work outside the sandbox too.
   * So version managers are told the person's own paths.
   */
  variables(readable: string[]): Record<string, string> {
    const folders = {
      ASDF_DATA_DIR: join(homedir(), ".asdf"),
      MISE_DATA_DIR: join(homedir(), ".local/share/mise"),
      UV_PYTHON_INSTALL_DIR: join(homedir(), UV_PYTHONS),
    };
    const shown = Object.entries(folders).filter(([, folder]) =>
      readable.some((path) => isInside(path, folder)),
    );
    return { ...Object.fromEntries(shown), HOME: SANDBOX_HOME, JAVA_TOOL_OPTIONS };
  }

  /** The first few files that were written since a time, as `~/…`. */
  async writtenSince(time: number, cmd: string): Promise<string[]> {
    const written: string[] = [];
    const queue = await readdir(this.folder);
    for (let index = 0; index < Math.min(queue.length, MAX_LOOKED_AT) && written.length < 3; index++) {
      const path = queue[index] ?? "";
      if (this.taken.has(path) || (CACHE.test(path) && !cmd.includes(`/${path}`))) continue;
      const stats = await lstat(join(this.folder, path)).catch(() => undefined);
      const names = stats?.isDirectory() ? await readdir(join(this.folder, path)).catch(() => []) : [];
      queue.push(...names.slice(0, MAX_LOOKED_AT).map((name) => join(path, name)));
      if (stats && names.length === 0 && stats.ctimeMs >= time) written.push(`~/${path}`);
    }
    return written;
  }

  remove(): Promise<void> {
    return removeTree(this.base);
  }

  /** Lets `~/code/app` lead to a workspace that the person knows by that name. Returns the link's target. */
  private async linkToWorkspace(): Promise<string | undefined> {
    const [name = ""] = relative(homedir(), this.workspaceRoot).split(sep);
    if (!name || name.startsWith(".") || CACHE.test(name)) return undefined;
    const target = join(homedir(), name);
    const link = join(this.folder, name);
    this.taken.add(name);
    // A folder of that name holds what commands once put beside the workspace, perhaps as the only copy.
    if ((await lstat(link).catch(() => undefined))?.isDirectory())
      await rename(link, `${link}.earlier`).catch(() => {});
    await symlink(target, link).catch(() => {});
    return target;
  }

  /** An earlier command may have put a link where something is to be mounted. */
  private async clearWayTo(mountPoint: string): Promise<void> {
    this.taken.add(mountPoint);
    let path = await realpath(this.folder);
    for (const name of mountPoint.split(sep)) {
      path = join(path, name);
      const stats = await lstat(path).catch(() => undefined);
      if (stats?.isSymbolicLink())
        await inFolder(dirname(path), (pinned) => rm(join(pinned, name), { force: true }));
      if (!stats?.isDirectory()) break;
    }
  }
}

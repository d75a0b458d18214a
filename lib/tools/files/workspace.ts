import { constants, type Dirent, existsSync, type Stats } from "node:fs";
import { type FileHandle, open, readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { errorCode } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";
import { HAS_PROC, listFolder } from "./folders";

const MAX_LINKS = 40;

export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where a path really leads, even if its last parts don't exist yet or it ends in a dangling link. */
export function realLocation(path: string): Promise<string> {
  return locate(path, (error) => errorCode(error) === "ENOENT");
}

/** The parts that fail with an error that `isPassed` are taken as they are written. */
async function locate(path: string, isPassed: (error: unknown) => boolean, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (!isPassed(error) || links > MAX_LINKS) throw error;
    const parent = await locate(dirname(path), isPassed, links);
    const here = join(parent, basename(path));
    const target = await readlink(here).catch(() => undefined);
    if (target !== undefined) return locate(resolve(parent, target), isPassed, links + 1);
    // An accent may be stored composed or apart, and the two look the same.
    const twin = ["NFC", "NFD"]
      .map((form) => join(parent, basename(path).normalize(form)))
      .find((other) => other !== here && existsSync(other));
    return twin ? realpath(twin) : here;
  }
}

/** The refusal names no real path, which could tell where a link leads. */
export function notGranted(): Refused {
  const message = `This folder isn't granted. Members work in folders that Weft makes, or below those that an admin has granted them.`;
  return new Refused(403, "folder_not_granted", message);
}

/** A program of Weft's own that reads a workspace. Its descriptors are to be closed once it has started. */
export interface Reader {
  program: string;
  args: string[];
  descriptors: number[];
  close(): void;
}

/** What a member has. */
interface Grant {
  /** The real paths outside which nothing is theirs, not even the repository around the workspace. */
  folders: string[];
  /** Lets a program see only those, where there is a sandbox. */
  confine(program: string, args: string[], workspace: Workspace): Reader | undefined;
}

/** What a workspace has that stands in for a project. */
export interface StandIn {
  /** The project's real path. */
  project: string;
  /** Where the model and its commands find the workspace. */
  shownAt: string;
}

/** A folder that tools may work in. All access goes through here, with links resolved. */
export class Workspace {
  /** Weft's own files, where they lie inside the workspace. */
  readonly hidden: string[];

  private constructor(
    readonly root: string,
    /** All of Weft's own files and folders. */
    readonly secrets: string[],
    private readonly grant?: Grant,
    private readonly standIn?: StandIn,
  ) {
    this.hidden = [...secrets, "/proc"].filter((path) => isInside(path, root));
  }

  /** `secrets` are real locations. */
  static async open(folder: string, secrets: string[]): Promise<Workspace> {
    return new Workspace(await realLocation(folder), secrets);
  }

  within(grant: Grant): Workspace {
    return new Workspace(this.root, this.secrets, grant, this.standIn);
  }

  /** Another folder, by its real path, for the same people. */
  at(root: string, standIn?: StandIn): Workspace {
    return new Workspace(root, this.secrets, this.grant, standIn);
  }

  /** A copy that Weft made of this folder, at a real path. Whoever may work here may work there. */
  copiedTo(root: string, shownAt: string = this.shownRoot): Workspace {
    const grant = this.grant && {
      ...this.grant,
      folders: this.isGranted(this.root) ? [...this.grant.folders, root] : [],
    };
    return new Workspace(root, this.secrets, grant, { project: this.project.root, shownAt });
  }

  /** Whether the work is kept from the project. Until the copy is made, `root` is the project's, for reading. */
  get isCopy(): boolean {
    return this.standIn !== undefined;
  }

  /** The folder that a copy stands in for, and otherwise this one. */
  get project(): Workspace {
    return this.standIn ? this.at(this.standIn.project) : this;
  }

  get shownRoot(): string {
    return this.standIn?.shownAt ?? this.root;
  }

  /** A real path as the model and its commands know it. */
  shown(real: string): string {
    return isInside(real, this.root) ? join(this.shownRoot, relative(this.root, real)) : real;
  }

  reader(program: string, args: string[]): Reader {
    return this.grant?.confine(program, args, this) ?? { program, args, descriptors: [], close: () => {} };
  }

  /** Whether the workspace was opened for a member, and so ends at their folders. */
  get isConfined(): boolean {
    return this.grant !== undefined;
  }

  isGranted(realPath: string): boolean {
    return this.grant?.folders.some((folder) => isInside(realPath, folder)) ?? true;
  }

  requireGranted(): void {
    if (!this.isGranted(this.root)) throw notGranted();
  }

  async requireRoot(): Promise<void> {
    this.requireGranted();
    if ((await stat(this.root).catch(() => undefined))?.isDirectory()) return;
    throw new Refused(
      404,
      "not_found",
      `The workspace folder ${this.project.root} is gone: it was moved, deleted or unmounted. No tool works until it is back.`,
    );
  }

  allows(realPath: string): boolean {
    const isHidden = this.hidden.some((path) => isInside(realPath, path));
    return isInside(realPath, this.root) && this.isGranted(this.root) && !isHidden;
  }

  async resolve(path: string): Promise<string> {
    if (path.includes("\0")) throw new Refused(400, "invalid_path", "A path can't contain a NUL character.");
    const absolute = this.standIn ? await this.intoCopy(path) : resolve(this.root, path);
    const real = await realLocation(absolute).catch(async (error: unknown) => {
      // Why a path outside can't be reached would tell what is there.
      this.check(await locate(absolute, () => true).catch(() => absolute), path);
      throw new Refused(
        400,
        "invalid_path",
        `${path} can't be reached (${errorCode(error)}). Check each part of the path with search_files.`,
      );
    });
    this.check(real, path);
    return real;
  }

  /** Opens a regular file for reading, or gives `undefined` if there is nothing at that path. */
  async openFile(path: string): Promise<{ file: FileHandle; stats: Stats } | undefined> {
    const real = await this.resolve(path);
    const found = await stat(real).catch(() => undefined);
    if (!found) return undefined;
    if (!found.isFile())
      throw new Refused(
        400,
        "not_a_file",
        `${path} is ${found.isDirectory() ? "a folder. List it with search_files and a glob" : "not a regular file"}.`,
      );
    const file = await this.openChecked(real, path);
    return { file, stats: await file.stat() };
  }

  /** What lies beside a real path, for a hint at what was meant. */
  async siblingsOf(real: string): Promise<Dirent[]> {
    const entries = await listFolder(dirname(real)).catch(() => []);
    return entries.filter(({ name }) => this.allows(join(dirname(real), name)));
  }

  /** Follows a path as a command in the copy would: there, a link that names the project's path leads into the copy too. */
  private async intoCopy(path: string): Promise<string> {
    // One of these may lie inside another, so the longest counts.
    const roots = [this.root, this.shownRoot, this.project.root].sort((a, b) => b.length - a.length);
    const below = (absolute: string): string[] | undefined => {
      const root = roots.find((folder) => isInside(absolute, folder));
      return root === undefined ? undefined : relative(root, absolute).split(sep);
    };
    let rest = resolve(this.shownRoot, path);
    for (let links = 0; ; links++) {
      const names = below(rest) ?? below(await realLocation(rest).catch(() => rest));
      if (!names) return rest;
      let [depth, target]: [number, string | undefined] = [0, undefined];
      while (target === undefined && depth < names.length)
        target = await readlink(join(this.root, ...names.slice(0, ++depth))).catch(() => undefined);
      if (target === undefined || links > MAX_LINKS) return join(this.root, ...names);
      rest = resolve(this.shownRoot, ...names.slice(0, depth - 1), target, ...names.slice(depth));
    }
  }

  /** A command may swap in a link between the check and the open, so what was opened is checked too. */
  private async openChecked(real: string, path: string): Promise<FileHandle> {
    const handle = await open(real, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      if (HAS_PROC) this.check(await readlink(`/proc/self/fd/${handle.fd}`), path);
      return handle;
    } catch (error) {
      await handle.close();
      throw error;
    }
  }

  private check(real: string, path: string): void {
    if (this.allows(real)) return;
    const why = isInside(real, this.root)
      ? "is private to Weft"
      : `leads outside the workspace ${this.shownRoot}`;
    throw new Refused(403, "outside_workspace", `${path} ${why}.`);
  }
}

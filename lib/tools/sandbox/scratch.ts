import { execFile } from "node:child_process";
import { mkdir, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { promisify } from "node:util";
import { isInside } from "../files/workspace";
import { type Mount, writable } from "./mounts";

export const TMP = "/tmp";

/** One chat's `/tmp` and `/dev/shm`. They are folders on the disk, so they last as long as the chat. */
export class Scratch {
  readonly folder: string;
  readonly tmp: string;

  constructor(scratches: string, chatId: string) {
    this.folder = join(scratches, chatId);
    this.tmp = join(this.folder, "tmp");
  }

  /** `others` are the sandbox's other mounts. The host's folders on the way to one below `/tmp` are read-only, as they are anywhere else. */
  async prepare(others: Mount[]): Promise<Mount[]> {
    const shm = join(this.folder, "shm");
    for (const folder of [this.tmp, shm]) await mkdir(folder, { recursive: true, mode: 0o700 });
    const below = others.filter(({ at }) => at !== TMP && isInside(at, TMP));
    const tops = new Set(below.map(({ at }) => relative(TMP, at).split(sep)[0] ?? ""));
    const sealed: Mount[] = [];
    for (const top of tops) {
      // An earlier command may have put a link there. With a folder in its place, this fails and need not succeed.
      await rm(join(this.tmp, top)).catch(() => {});
      if (!below.some(({ at }) => at === join(TMP, top))) sealed.push({ kind: "empty", at: join(TMP, top) });
    }
    return [writable(TMP, this.tmp), writable("/dev/shm", shm), ...sealed];
  }

  remove(): Promise<void> {
    return removeTree(this.folder);
  }
}

export async function removeTree(folder: string): Promise<void> {
  // Go makes its module cache read-only.
  await promisify(execFile)("chmod", ["-R", "u+rwX", folder]).catch(() => {});
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

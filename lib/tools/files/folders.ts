import { constants, type Dirent, existsSync } from "node:fs";
import { mkdir, open, readdir, readlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { errorCode } from "@/lib/common/text";
import { Refused } from "@/lib/protocol/errors";

// These functions take real paths that have been checked. A running command may swap a link in for any part of one afterwards.

export const HAS_PROC = existsSync("/proc/self/fd");

/** Begins the name of a file that Weft is still writing in a workspace. */
export const DRAFT_PREFIX = ".weft-";

/** Gives `work` a name for a folder that no link can redirect. */
export async function inFolder<T>(real: string, work: (pinned: string) => Promise<T>): Promise<T> {
  if (!HAS_PROC) return work(real);
  const folder = await open(real, constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const pinned = `/proc/self/fd/${folder.fd}`;
    if ((await readlink(pinned)) !== real)
      throw new Refused(409, "invalid_path", `${real} was moved or replaced just now. Try again.`);
    return await work(pinned);
  } finally {
    await folder.close();
  }
}

export function listFolder(real: string): Promise<Dirent[]> {
  return inFolder(real, (pinned) => readdir(pinned, { withFileTypes: true }));
}

/** With the folders above it. */
export async function makeFolder(real: string): Promise<void> {
  if (existsSync(real)) return;
  await makeFolder(dirname(real));
  await inFolder(dirname(real), (pinned) => mkdir(join(pinned, basename(real)))).catch((error: unknown) => {
    if (errorCode(error) !== "EEXIST")
      throw new Refused(400, "invalid_path", `The folder ${real} can't be made (${errorCode(error)}).`);
  });
}

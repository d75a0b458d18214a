import { closeSync, constants, existsSync, openSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { CodedError } from "@/lib/engine/coded-error";
import { type Mount, readOnly, writable } from "./mounts";

/** Each is a mount, and bubblewrap's time grows with their square. */
const MAX_PROTECTED = 500;
/** Linux's flag to open a path without reading it, which Node has no name for. */
const O_PATH = 0o10000000;

export interface Protection {
  mounts: Mount[];
  descriptors: number[];
  close(): Promise<void>;
}

/**
 * Makes paths in the workspace read-only. The folders above them become mount points, which can't be renamed.
 * A running command could swap a link in for one, so each is opened and checked here, and mounted as it was opened.
 */
export function protect(root: string, paths: string[], canBindOpen: boolean): Protection {
  const present = paths.filter((path) => !path.isWellFormed() || existsSync(join(root, path)));
  const above = new Set<string>();
  for (const path of present)
    for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) above.add(folder);
  const descriptors: number[] = [];
  const close = async (): Promise<void> => {
    for (const descriptor of descriptors.splice(0)) closeSync(descriptor);
  };
  const mountOf = (path: string): Mount => {
    const at = join(root, path);
    const descriptor = openSync(at, O_PATH | constants.O_RDONLY);
    descriptors.push(descriptor);
    if (readlinkSync(`/proc/self/fd/${descriptor}`) !== at)
      throw new Error(`${path} is reached through a link.`);
    const isWritable = above.has(path);
    if (canBindOpen) return { kind: "open", at, descriptor: 2 + descriptors.length, isWritable };
    return isWritable ? writable(at) : readOnly(at);
  };
  try {
    if (present.length > MAX_PROTECTED) throw new Error("There are too many paths.");
    const mounts = [...above, ...present].map(mountOf);
    return { mounts, descriptors: canBindOpen ? descriptors : [], close };
  } catch {
    void close();
    throw new CodedError(
      "not_undoable",
      'The sandbox can\'t protect all that no checkpoint covers here, so the command did not run unasked. Call it again with access "full", which asks the user.',
    );
  }
}

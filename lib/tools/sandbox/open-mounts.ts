import { closeSync, constants, openSync, readlinkSync } from "node:fs";
import type { Mount } from "./mounts";

/** Linux's flag to open a path without reading it, which Node has no name for. */
const O_PATH = 0o10000000;

/** A running command could swap a link in for a path before it is mounted. So it is opened and checked here, and mounted as it was opened. */
export class OpenMounts {
  /** For the sandbox's process, which gets them from descriptor 3 on. */
  readonly descriptors: number[] = [];

  open(at: string, isWritable: boolean): Mount {
    const descriptor = openSync(at, O_PATH | constants.O_RDONLY);
    this.descriptors.push(descriptor);
    if (readlinkSync(`/proc/self/fd/${descriptor}`) !== at)
      throw new Error(`${at} is reached through a link.`);
    return { kind: "open", at, descriptor: 2 + this.descriptors.length, isWritable };
  }

  /** Opens a file of Weft's own for bubblewrap to read, and returns its number there. */
  pass(path: string): number {
    return 2 + this.descriptors.push(openSync(path, "r"));
  }

  /** The same mount, if it shows a path of the host in its own place. */
  replace(mount: Mount): Mount {
    const isBind = (mount.kind === "writable" || mount.kind === "read-only") && mount.from === mount.at;
    return isBind ? this.open(mount.at, mount.kind === "writable") : mount;
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor);
  }
}

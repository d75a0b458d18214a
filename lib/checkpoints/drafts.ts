import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { DRAFT_PREFIX } from "@/lib/tools/files/folders";
import { hashOf } from "./objects";
import type { FileState, PathState } from "./path-states";
import { onDisk, withOpen } from "./paths";

// What an undo writes on its way. Each name follows from a path, so a second run finds what a first one left.

const { O_CREAT, O_EXCL, O_NONBLOCK, O_WRONLY } = constants;

export function draftName(purpose: "restoring" | "moving" | "overwriting", key: string): string {
  return `${DRAFT_PREFIX}${purpose}-${hashOf(Buffer.from(JSON.stringify(key))).slice(0, 16)}`;
}

/** With `flushes`, a file is on the disk when this returns. */
export function writeDraft(
  draft: string,
  state: Extract<PathState, { type: "file" | "link" }>,
  read: (hash: string) => Buffer,
  { flushes }: { flushes: boolean },
): void {
  if (state.type === "link") {
    symlinkSync(onDisk(state.target), onDisk(draft));
    return;
  }
  const bytes = read(state.hash);
  const descriptor = openSync(onDisk(draft), O_WRONLY | O_CREAT | O_EXCL, 0o600);
  try {
    writeFileSync(descriptor, bytes);
    // Only root may give a file away; anyone else's copy is simply their own.
    if (process.getuid?.() === 0) fchownSync(descriptor, ...state.owner);
    fchmodSync(descriptor, state.mode);
    if (flushes) fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Writes into the file itself, so that its other names get the bytes too. */
export function overwrite(path: string, bytes: Buffer, { mode, linked }: FileState): void {
  withOpen(path, O_WRONLY | O_NONBLOCK, (descriptor) => {
    if (fstatSync(descriptor).ino !== linked?.inode) throw new Error(`${path} was replaced just now.`);
    writeFileSync(descriptor, bytes);
    ftruncateSync(descriptor, bytes.length);
    fchmodSync(descriptor, mode);
    fsyncSync(descriptor);
  });
}

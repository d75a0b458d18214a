import { execFile, execFileSync } from "node:child_process";
import { closeSync, fsyncSync, mkdirSync, openSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";

// What a power cut must not take: a file's bytes need a sync of the file, and its name a sync of its folder.

/** Every sync flushes the disk's cache. With more files than this, one flush for all of them is quicker. */
export const SYNCED_ONE_BY_ONE = 32;

const syncArguments = (folder: string): string[] => (process.platform === "linux" ? ["-f", folder] : []);

export async function flush(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

export function flushSync(path: string | Buffer): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Flushes all of a folder's file system. On macOS, `sync` leaves the disk's own cache to the `fsync` after it. */
export async function flushFileSystem(folder: string): Promise<void> {
  await promisify(execFile)("sync", syncArguments(folder));
  await flush(folder);
}

export function flushFileSystemSync(folder: string): void {
  execFileSync("sync", syncArguments(folder));
  flushSync(folder);
}

/** Makes a folder that only its owner can enter, with those above it, so that all their names are on the disk. */
export function makePrivateFolder(path: string): void {
  const outermost = mkdirSync(path, { recursive: true, mode: 0o700 });
  if (!outermost) return;
  for (let made = path; made.length >= outermost.length; made = dirname(made)) flushSync(dirname(made));
}

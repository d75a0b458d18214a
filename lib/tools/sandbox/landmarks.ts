import { execFile } from "node:child_process";
import { lstatSync, realpathSync } from "node:fs";
import { readFile } from "node:fs/promises";

/** A home folder has too many files to search before each command. What was found by then still counts. */
const SEARCH_MS = 1500;

/** What the sandbox must treat apart in the folders that it shows, as absolute paths. */
export interface Landmarks {
  /** Every `.git` that is a folder. */
  gitFolders: string[];
  /** Sockets and named pipes. A read-only mount doesn't keep a command from talking through them. */
  channels: string[];
}

/** Of the channels, the kernel also names those in folders that the search skips, and anywhere else. */
export async function findLandmarks(tops: string[]): Promise<Landmarks> {
  const [found, bound] = await Promise.all([search(tops), boundSockets()]);
  const channels = [...found.filter((path) => !path.endsWith("/.git")), ...bound];
  return { gitFolders: found.filter((path) => path.endsWith("/.git")), channels: [...new Set(channels)] };
}

function search(tops: string[]): Promise<string[]> {
  const skipped = "( -name node_modules -o -name site-packages -o -path /proc -o -path /sys ) -prune";
  const wanted = "-name .git -type d -prune -print0 -o ( -type s -o -type p ) -print0";
  const args = [...tops, ...`${skipped} -o ${wanted}`.split(" ")];
  return new Promise((resolve) =>
    execFile("find", args, { timeout: SEARCH_MS }, (_, stdout) => resolve(stdout.split("\0").slice(0, -1))),
  );
}

async function boundSockets(): Promise<string[]> {
  const table = await readFile("/proc/net/unix", "utf8").catch(() => "");
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = ""]) => path));
  return [...paths].flatMap((path) => {
    try {
      return lstatSync(path).isSocket() ? realpathSync(path) : [];
    } catch {
      return [];
    }
  });
}

import { spawnSync } from "node:child_process";
import { constants, readFileSync, readSync, type Stats } from "node:fs";
import { allProcesses, fileIdOf, filesOpenIn } from "@/lib/tools/commands/proc";
import { HAS_PROC } from "@/lib/tools/files/folders";
import { statOf } from "./look";
import { below, withOpen } from "./paths";
import type { Step } from "./plan";

const SQLITE_HEADER = "SQLite format 3\0";
const JOURNAL = /-(wal|shm|journal)$/;
const PATHS_AT_ONCE = 500;

interface Candidate {
  path: string;
  absolute: string;
  stats: Stats;
}

/**
 * The files among the steps that a running program holds. An undo puts a new file in the old one's place,
 * so that program would go on with the old one, and what it wrote there would be lost.
 */
export function filesInUse(root: string, steps: Step[]): string[] {
  const candidates = steps.flatMap(({ path, before }): Candidate[] => {
    const absolute = below(root, path);
    const stats = before?.type === "file" || before?.type === "unsaved" ? statOf(absolute) : undefined;
    return stats && !("type" in stats) && stats.isFile() ? [{ path, absolute, stats }] : [];
  });
  if (candidates.length === 0) return [];
  const holdOf = HAS_PROC ? holdsOnLinux() : holdsByLsof(candidates);
  const planned = new Set(steps.map(({ path }) => path));
  // SQLite would play a journal that stays onto the database that comes back.
  const hasOtherJournal = ({ path, absolute }: Candidate): boolean =>
    ["-wal", "-journal"].some((ending) => {
      const stats = planned.has(path + ending) ? undefined : statOf(absolute + ending);
      return stats !== undefined && "size" in stats && stats.size > 0;
    });
  return candidates.flatMap((file) => {
    const hold = holdOf(file);
    const isInUse = hold?.isWritable || ((hold || hasOtherJournal(file)) && isDatabase(file));
    return isInUse ? file.path : [];
  });
}

/** The journals among the steps that SQLite has since played into their databases. Putting one back would undo nothing, or damage it. */
export function outdatedJournals(root: string, steps: Step[]): string[] {
  const planned = new Set(steps.map(({ path }) => path));
  return steps.flatMap(({ path, conflict }) => {
    const database = path.replace(JOURNAL, "");
    const isAlone = conflict && database !== path && !planned.has(database);
    return isAlone && isDatabase({ absolute: below(root, database) }) ? path : [];
  });
}

type Holds = (file: Candidate) => { isWritable: boolean } | undefined;

/** Another user's descriptors can't be read, but everyone's locks can. */
function holdsOnLinux(): Holds {
  const open = filesOpenIn(allProcesses());
  const locks = readFileSync("/proc/locks", "utf8").matchAll(/ [\da-f]+:([\da-f]+):(\d+) /g);
  const locked = new Set(
    [...locks].map(([, minor = "", inode]) => `${Number.parseInt(minor, 16) & 0xff} ${inode}`),
  );
  return ({ stats }) =>
    open.get(fileIdOf(stats)) ??
    (locked.has(`${stats.dev % 256} ${stats.ino}`) ? { isWritable: false } : undefined);
}

function holdsByLsof(files: Candidate[]): Holds {
  const open = new Map<string, { isWritable: boolean }>();
  for (let start = 0; start < files.length; start += PATHS_AT_ONCE) {
    const paths = files.slice(start, start + PATHS_AT_ONCE).map(({ absolute }) => absolute);
    const { stdout } = spawnSync("lsof", ["-F", "ai", "--", ...paths], { encoding: "utf8", timeout: 20_000 });
    for (const [, access, inode = ""] of (stdout ?? "").matchAll(/^a(.)\ni(\d+)$/gm))
      if (!open.get(inode)?.isWritable) open.set(inode, { isWritable: access === "w" || access === "u" });
  }
  return ({ stats }) => open.get(String(stats.ino));
}

function isDatabase({ absolute }: Pick<Candidate, "absolute">): boolean {
  const start = Buffer.alloc(SQLITE_HEADER.length);
  try {
    withOpen(absolute.replace(JOURNAL, ""), constants.O_RDONLY | constants.O_NONBLOCK, (descriptor) =>
      readSync(descriptor, start),
    );
  } catch {
    return false;
  }
  return start.toString("latin1") === SQLITE_HEADER;
}

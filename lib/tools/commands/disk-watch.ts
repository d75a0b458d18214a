import { execFile } from "node:child_process";
import { lstat, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LIMITS } from "@/lib/protocol/limits";
import { HAS_PROC, inFolder } from "../files/folders";
import { type Disk, FULL_BELOW, type Room } from "./disk";
import { bytesWrittenBy, fileIdOf, filesOpenIn, processTree } from "./proc";

const MB = 2 ** 20;
const LOOK_EVERY_MS = 100;
/** A command that writes less than this is never the one to blame, so deleting works on a full disk. */
const MUCH = 8 * MB;

type Excess = "disk" | "scratch";

const EXCESSES: Record<Excess, string> = {
  disk: "The disk of Weft's data folder is nearly full, and the rest is kept for Weft itself.",
  scratch: `/tmp is full: it may hold ${LIMITS.scratchBytes / MB} MB.`,
};

/** Stops one command before it fills the disk or its chat's `/tmp`. */
export class DiskWatch {
  private readonly stopper = new AbortController();
  private readonly ended = new AbortController();
  private readonly startedAt = Date.now();
  private readonly watching: Promise<void>;
  private pid: number | undefined;
  private excess: Excess | undefined;
  /** The files that it was writing when it was stopped. */
  private open = new Map<string, { isWritable: boolean }>();
  private hasHitEnd = false;
  /** As of the last time that the disk had room to spare. */
  private calm: { free: number; written: number };
  /** `/tmp` is measured again only when the disk has lost enough room for it to be full. */
  private measured: { free: number; bytes: number };

  private constructor(
    private readonly disk: Disk,
    private readonly own: { home: string; scratch: string } | undefined,
    { free }: Room,
    private readonly scratchAtStart: number,
  ) {
    this.calm = { free, written: 0 };
    this.measured = { free, bytes: scratchAtStart };
    this.watching = this.keepLooking().catch(() => {});
  }

  /** `own` are the sandbox's folders for the command's home and `/tmp`. */
  static async begin(disk: Disk, own: DiskWatch["own"]): Promise<DiskWatch> {
    return new DiskWatch(disk, own, await disk.room(), own ? await sizeOf(own.scratch) : 0);
  }

  get signal(): AbortSignal {
    return this.stopper.signal;
  }

  follow(pid: number): void {
    this.pid = pid;
  }

  /** For a command that has ended. Returns what to tell the model if it took too much. A file that it moved looks like one that it made. */
  async end({ mayHaveMoved }: { mayHaveMoved: boolean }): Promise<string | undefined> {
    this.ended.abort();
    await this.watching;
    const room = await this.disk.room();
    this.hasHitEnd ||= room.free < FULL_BELOW && this.calm.free - room.free >= MUCH;
    const removed = (this.excess || this.hasHitEnd) && !mayHaveMoved ? await this.removeUnfinished() : [];
    this.excess ??= removed.length > 0 ? "disk" : (await this.isScratchOver(room)) ? "scratch" : undefined;
    if (!this.excess) return undefined;
    return [
      EXCESSES[this.excess],
      this.signal.aborted && "So the command was stopped.",
      removed.length > 0 ? `The unfinished ${removed.join(", ")} was removed.` : "Delete what isn't needed.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  private async keepLooking(): Promise<void> {
    while (!this.excess) {
      await sleep(LOOK_EVERY_MS, undefined, { signal: this.ended.signal });
      const room = await this.disk.room();
      if (this.isFillingDisk(room)) this.excess = "disk";
      else if (await this.isScratchOver(room, { isRunning: true })) this.excess = "scratch";
    }
    this.open = filesOpenIn(this.processes());
    this.stopper.abort();
  }

  private isFillingDisk({ free, reserved }: Room): boolean {
    // Reading all processes costs too much to do while there is plenty of room.
    if (free >= 2 * reserved) {
      this.calm.free = free;
      return false;
    }
    const written = bytesWrittenBy(this.processes());
    if (free >= reserved || free > this.calm.free) this.calm = { free, written };
    const taken = this.calm.free - free;
    // Off Linux nothing tells who wrote.
    return taken >= MUCH && (!HAS_PROC || written - this.calm.written >= taken / 4);
  }

  private async isScratchOver({ free }: Room, { isRunning = false } = {}): Promise<boolean> {
    const allowed = Math.max(LIMITS.scratchBytes, this.scratchAtStart + MUCH);
    this.measured.free = Math.max(this.measured.free, free);
    if (!this.own || this.measured.free - free < Math.max(allowed - this.measured.bytes, MUCH) / 2)
      return false;
    this.measured = { free, bytes: await sizeOf(this.own.scratch) };
    return this.measured.bytes > allowed && (!isRunning || bytesWrittenBy(this.processes()) >= MUCH);
  }

  /**
   * Gives back the room of the large files that the command made in its own folders and didn't finish:
   * those that it still had open, or the last that it wrote to as the disk ran out. A finished one may be an only copy.
   */
  private async removeUnfinished(): Promise<string[]> {
    if (!this.own) return [];
    const { home, scratch } = this.own;
    const paths = (await output("find", [home, scratch, "-type", "f", "-size", `+${MUCH}c`, "-print0"]))
      .split("\0")
      .slice(0, -1);
    const files = await Promise.all(paths.map(async (path) => ({ path, stats: await lstat(path) })));
    const isRecent = (time: number): boolean => time >= this.startedAt - LOOK_EVERY_MS;
    const made = files
      .filter(({ stats }) => isRecent(stats.birthtimeMs) && isRecent(stats.mtimeMs))
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    const unfinished = made.filter(
      ({ stats }, index) =>
        this.open.get(fileIdOf(stats))?.isWritable ||
        (this.hasHitEnd && index === 0 && stats.size >= (this.calm.free - FULL_BELOW) / 2),
    );
    for (const { path } of unfinished)
      await inFolder(dirname(path), (pinned) => rm(join(pinned, basename(path))));
    return unfinished.map(({ path }) => path.replace(home, "~").replace(scratch, ""));
  }

  private processes(): string[] {
    return this.pid ? processTree(this.pid) : [];
  }
}

async function sizeOf(folder: string): Promise<number> {
  return (Number.parseInt(await output("du", ["-sk", folder]), 10) || 0) * 1024;
}

/** Both programs fail on a file that vanishes meanwhile, and still print the rest. */
function output(program: string, args: string[]): Promise<string> {
  return new Promise((resolve) => execFile(program, args, (_, stdout) => resolve(stdout)));
}

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { rm, statfs } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { repeat } from "@/lib/common/repeat";
import { LIMITS } from "@/lib/protocol/limits";

const MB = 2 ** 20;
/** One more file of PostgreSQL's write-ahead log. With less than this free, nothing can be stored for sure. */
export const FULL_BELOW = 16 * MB;
const SPARE_BYTES = 3 * FULL_BELOW;
const LOOK_EVERY_MS = 1000;

export interface Room {
  free: number;
  /** How much of it commands must leave to Weft. */
  reserved: number;
}

/**
 * The disk of the data folder. A command, or any other program, can fill it faster than it can be stopped.
 * So Weft holds a spare file, and deletes that to go on storing when the disk is full.
 */
export class Disk {
  private readonly spare: string;

  constructor(private readonly dataFolder: string) {
    this.spare = join(dataFolder, "spare-room");
  }

  async room(): Promise<Room> {
    const { bavail, blocks, bsize } = await statfs(this.dataFolder);
    const reserved = Math.min(LIMITS.reservedDiskBytes, Math.max((blocks * bsize) / 10, 2 * FULL_BELOW));
    return { free: bavail * bsize, reserved };
  }

  /** Gives up the spare file on a full disk, and takes it again once there is room. */
  async balance(): Promise<void> {
    const { free } = await this.room();
    if (free < FULL_BELOW) await rm(this.spare, { force: true });
    else if (free > 2 * SPARE_BYTES && process.platform === "linux" && !existsSync(this.spare))
      await promisify(execFile)("fallocate", ["--length", String(SPARE_BYTES), this.spare]);
  }

  async maintain(closed: AbortSignal): Promise<void> {
    await repeat({ everyMs: LOOK_EVERY_MS, until: closed, atOnce: true }, () => this.balance());
  }
}

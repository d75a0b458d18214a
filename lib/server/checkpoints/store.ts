import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Db } from "@/db/connection";
import type { Routines } from "@/lib/checkpoints/routines";
import type { Holding } from "@/lib/checkpoints/sweep";
import { Threads } from "@/lib/checkpoints/threads";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { repeat } from "@/lib/common/repeat";
import { LIMITS } from "@/lib/protocol/limits";
import {
  beginSweep,
  type CheckpointRow,
  dropFromCheckpoints,
  endSweep,
  growStore,
  holdingCheckpoints,
  storedBytes,
  sweepCount,
} from "@/lib/store/checkpoints";
import { renewInstance } from "@/lib/store/instances/leases";
import { readSession } from "@/lib/store/sessions/sessions";
import type { Services } from "../services";
import { checkpointFolder } from "../storage/workspaces";
import { pinnedTasks, savedTasks } from "./pins";

const POLL_MS = 50;
const SWEEP_EVERY_MS = 60 * 60_000;
/** Older tasks go until this share of the cap is left, so that not every call has to make room. */
const KEPT_SHARE = 0.9;

/** The saved files of all chats, which every instance writes to and sweeps. */
export class CheckpointStore {
  readonly threads: Threads<Routines>;
  readonly capBytes: number;
  private readonly sweeping = new KeyedLock();
  private bytes = 0;

  constructor(private readonly services: Services) {
    this.threads = new Threads("#checkpoint-worker", () => checkpointFolder(services.config));
    this.capBytes = services.config.WEFT_CHECKPOINT_MB * 2 ** 20;
  }

  /** Saves objects, and stores the row that holds them. A sweep in between could have taken them, so then it starts again. */
  async save<Saved, Held>(
    work: () => Promise<{ result: Saved; addedBytes: number }>,
    hold: (tx: Db, result: Saved) => Promise<Held>,
  ): Promise<Held> {
    const { db } = this.services;
    for (; ; await sleep(POLL_MS)) {
      const sweeps = await sweepCount(db);
      if (sweeps === undefined) continue;
      const { result, addedBytes } = await work();
      const stored = await db.transaction(async (tx) => {
        const bytes = await growStore(tx, sweeps, addedBytes);
        return bytes === undefined ? undefined : { bytes, held: await hold(tx, result) };
      });
      if (!stored) continue;
      this.bytes = stored.bytes;
      return stored.held;
    }
  }

  /** Trees that newer ones have replaced are held by nothing, so there is something to sweep even if no chat is deleted. */
  async maintain(closed: AbortSignal): Promise<void> {
    await repeat({ everyMs: SWEEP_EVERY_MS, until: closed }, () => this.sweep());
  }

  /** How many bytes a chat's checkpoint can have, if all expires that may for its sake. */
  async roomFor(rootId: string): Promise<number> {
    const { db } = this.services;
    const unused = this.capBytes - (await storedBytes(db));
    // No workspace and its changes need more than this, so it doesn't matter what is pinned.
    if (unused >= 2 * LIMITS.checkpointBytes) return unused;
    const pinned = pinnedTasks(savedTasks(await holdingCheckpoints(db)), await readSession(db, rootId));
    if (pinned.length === 0) return this.capBytes;
    const { result } = await this.threads.run("runningSizes", [holdingOf([], pinned.flat())]);
    return Math.max(0, this.capBytes - (result[0] ?? 0));
  }

  /** After a chat has saved something. */
  async keepWithinCap(rootId: string): Promise<void> {
    if (this.bytes > this.capBytes) await this.sweep(rootId);
  }

  /** Deletes what no checkpoint holds, and if that isn't enough, the oldest tasks' files that aren't pinned. It never rejects. */
  async sweep(forRootId?: string): Promise<void> {
    const { db, config, instanceId, logger } = this.services;
    if (!existsSync(checkpointFolder(config))) return;
    const work = async (): Promise<void> => {
      // Others wait for a sweep only while its instance is known to be alive.
      await renewInstance(db, instanceId, this.services.config.WEFT_LEASE_SECONDS);
      while (!(await beginSweep(db, instanceId))) await sleep(POLL_MS);
      let bytes: number | undefined;
      try {
        bytes = await this.deleteUnheld();
        if (bytes > this.capBytes) bytes = await this.deleteUnheld(await this.expireOldest(forRootId));
        this.bytes = bytes;
      } finally {
        await endSweep(db, instanceId, bytes);
      }
    };
    await this.sweeping
      .hold("", work)
      .catch((error: unknown) => logger.warn({ error }, "sweeping the checkpoints failed"));
  }

  private async deleteUnheld(trimmed: CheckpointRow[] = []): Promise<number> {
    const rows = await holdingCheckpoints(this.services.db);
    const whole = rows.filter(({ id }) => !trimmed.some((other) => other.id === id));
    const lists = [...new Set(rows.flatMap(({ overlapping }) => overlapping.map(({ record }) => record)))];
    const ends = trimmed.toSorted((a, b) => a.position - b.position).flatMap(({ record }) => record ?? []);
    return (await this.threads.run("sweep", { ...holdingOf(rows, whole), lists, ends })).result;
  }

  /**
   * What running tasks need and what is pinned is kept first, then tasks from the newest on. An idle chat's tree only
   * saves time, so it comes last. The newest task never expires: if it doesn't fit, its rows are returned to be trimmed.
   */
  private async expireOldest(forRootId: string | undefined): Promise<CheckpointRow[]> {
    const { db, signals } = this.services;
    const rows = await holdingCheckpoints(db);
    const tasks = savedTasks(rows);
    const pinned = pinnedTasks(tasks, forRootId ? await readSession(db, forRootId) : undefined).flat();
    const idleTrees = rows.filter(({ tree, isBusy }) => tree && !isBusy);
    const { result: sizes } = await this.threads.run("runningSizes", [
      holdingOf(
        rows.filter(({ isBusy }) => isBusy),
        [...rows.filter(({ is_open }) => is_open), ...pinned],
      ),
      ...tasks.map((task) => holdingOf([], task)),
      ...idleTrees.map((row) => holdingOf([row], [])),
    ]);
    const isOver = (index: number): boolean =>
      (sizes[index + 1] ?? 0) > this.capBytes * (index === 0 ? 1 : KEPT_SHARE);
    const [newest = [], ...older] = tasks;
    const staying = new Set([...newest, ...pinned].map(({ id }) => id));
    // A fork's copies share their ids.
    const expired = older
      .filter((_, index) => isOver(index + 1))
      .flat()
      .filter(({ id }) => !staying.has(id));
    await dropFromCheckpoints(
      db,
      "record",
      expired.map(({ id }) => id),
    );
    await dropFromCheckpoints(
      db,
      "tree",
      idleTrees.filter((_, index) => isOver(tasks.length + index)).map(({ id }) => id),
    );
    for (const rootId of new Set(expired.map(({ root_id }) => root_id))) signals.send("session", rootId);
    return isOver(0) ? newest : [];
  }
}

function holdingOf(withTrees: CheckpointRow[], withRecords: CheckpointRow[]): Holding {
  return {
    trees: [...new Set(withTrees.flatMap(({ tree }) => tree ?? []))],
    records: [...new Set(withRecords.flatMap(({ record }) => record ?? []))],
  };
}

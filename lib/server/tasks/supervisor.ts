import { setTimeout as sleep } from "node:timers/promises";
import {
  claimOrphans,
  forgetInstances,
  forgiveCrashes,
  type HeldLease,
  LEASE_SECONDS,
  type Lease,
  leasesOf,
  renewInstance,
  retireInstance,
  type Transition,
} from "@/lib/store/instances/leases";
import { LeaseLost } from "@/lib/store/log/group-commit";
import { finishTask } from "@/lib/store/prompts";
import type { Hub } from "../streams/hub";
import { Runner, type RunnerParts } from "./runner";

const BEAT_MS = 1500;
const LATE_MS = 3 * BEAT_MS;
/** With no task and no other instance, a beat has next to nothing to find. */
const REST_MS = 10 * BEAT_MS;
const MAX_CRASHES = 5;
/** If even closing the task crashes this often, the log is released as it is. */
const MAX_CRASHES_CLOSING = MAX_CRASHES + 2;
/** Longer than any tool may run. */
const FORGIVE_AFTER_MS = 60 * 60_000;

/** This instance's running tasks and their leases: starts, wakes, takes over and hands over. */
export class Supervisor {
  private readonly runners = new Map<string, Runner>();
  /** Logs that were this instance's at the last beat, but had no runner. */
  private unattended: string[] = [];
  /** After an outage or a stall, other instances get a whole lease's time to renew before they count as gone. */
  private patientUntil = 0;
  private renewedAt: number | undefined;
  private restsUntil = 0;
  private closed = false;

  constructor(
    private readonly parts: RunnerParts,
    private readonly hub: Hub,
  ) {}

  async start(closed: AbortSignal): Promise<void> {
    const { connection, db, signals } = this.parts.services;
    if (connection.embedded) await forgetInstances(db);
    await this.beat();
    signals.listen((topic, id) => {
      if (topic === "inbox") void this.wake(id);
      if (topic !== "all") return;
      for (const rootId of this.runners.keys()) void this.wake(rootId);
      void this.claim([]).catch(() => {});
    });
    void this.keepBeating(closed);
  }

  /** Publishes a transition made here, and runs the task that it starts. Resolves once that has begun. */
  async follow({ lease, rows }: Transition): Promise<void> {
    this.hub.publish(lease.root_id, rows);
    if (lease.state !== "idle") await this.launch(lease);
  }

  /** Has the log's owner read its inbox and settings. If that is this instance, waits until it has. */
  async tellOwner(rootId: string): Promise<void> {
    if (this.runners.has(rootId)) await this.wake(rootId);
    else this.parts.services.signals.sendToOthers("inbox", rootId);
  }

  async handOver(): Promise<void> {
    const { services, writer } = this.parts;
    this.closed = true;
    for (const runner of this.runners.values()) runner.halt();
    await writer.close();
    await retireInstance(services.db, services.instanceId).catch((error: unknown) =>
      services.logger.warn({ error }, "handing over failed"),
    );
    services.signals.sendToOthers("all", "");
  }

  private async wake(rootId: string): Promise<void> {
    const runner = this.runners.get(rootId);
    // A session that can't be read has been deleted, or will be claimed again.
    await runner?.refresh().catch(() => runner.halt());
  }

  private launch(lease: Lease): Promise<void> {
    const current = this.runners.get(lease.root_id);
    if (this.closed || (current && current.lease.epoch > lease.epoch)) return Promise.resolve();
    current?.halt();
    this.restsUntil = 0;
    const runner = new Runner(this.parts, lease);
    this.runners.set(lease.root_id, runner);
    void this.supervise(runner);
    return runner.started.promise;
  }

  private async supervise(runner: Runner): Promise<void> {
    const { db, logger } = this.parts.services;
    const { lease } = runner;
    const session_id = lease.root_id;
    const forgive = (): void => void forgiveCrashes(db, lease).catch(() => {});
    const forgiving = lease.crashes > 0 ? setTimeout(forgive, FORGIVE_AFTER_MS).unref() : undefined;
    try {
      if (lease.crashes >= MAX_CRASHES) {
        runner.giveUp(
          `The server went down ${MAX_CRASHES} times in a row during this task, so it was given up. Check the server's log, then try again.`,
        );
      }
      logger.debug({ session_id }, "task started");
      if (lease.crashes < MAX_CRASHES_CLOSING) await runner.run();
      const next = runner.halted ? undefined : await runner.patiently(() => finishTask(db, lease));
      logger.debug({ session_id }, "task ended");
      if (next) void this.follow(next);
    } catch (error) {
      if (runner.halted || error instanceof LeaseLost) logger.info({ session_id }, "task handed over");
      else logger.error({ session_id, error }, "task broke off and will be recovered");
    } finally {
      clearTimeout(forgiving);
      runner.halt();
      runner.started.resolve();
      if (this.runners.get(session_id) === runner) this.runners.delete(session_id);
    }
  }

  private async keepBeating(closed: AbortSignal): Promise<void> {
    const { logger } = this.parts.services;
    let away = false;
    while (await sleep(BEAT_MS, true, { signal: closed }).catch(() => false)) {
      if (performance.now() < this.restsUntil) continue;
      try {
        await this.beat();
        if (away) logger.info("the database is back");
        away = false;
      } catch (error) {
        if (!away && !closed.aborted) logger.warn({ error }, "the database is away, so tasks are waiting");
        away = true;
      }
    }
  }

  private async beat(): Promise<void> {
    const { connection, db, instanceId } = this.parts.services;
    const running = [...this.runners.values()];
    await this.renew();
    const held = new Map(
      (await leasesOf(db, instanceId)).map((lease): [string, HeldLease] => [lease.root_id, lease]),
    );
    for (const runner of running)
      if (held.get(runner.lease.root_id)?.epoch !== runner.lease.epoch) runner.halt();

    // The slow poll behind the signals.
    for (const { root_id, revision } of held.values())
      if ((this.runners.get(root_id)?.revision ?? revision) !== revision) void this.wake(root_id);

    // A log may lack a runner for a moment as its task starts, but not for two beats.
    const unattended = [...held.keys()].filter(
      (id) => !this.runners.has(id) && !running.some(({ lease }) => lease.root_id === id),
    );
    const dropped = unattended.filter((id) => this.unattended.includes(id));
    this.unattended = unattended;
    await this.claim(dropped);
    if (connection.embedded && held.size + this.runners.size === 0)
      this.restsUntil = performance.now() + REST_MS;
  }

  private async renew(): Promise<void> {
    const { db, instanceId, signals } = this.parts.services;
    await signals.lookForOthers(() => renewInstance(db, instanceId));
    const now = performance.now();
    const isLate = now - (this.renewedAt ?? now) > LATE_MS;
    if (isLate) this.patientUntil = now + LEASE_SECONDS * 1000;
    if (isLate || this.renewedAt === undefined) signals.greet();
    this.renewedAt = now;
  }

  private async claim(dropped: string[]): Promise<void> {
    const { db, instanceId, logger } = this.parts.services;
    if (this.closed) return;
    const now = performance.now();
    for (const lease of await claimOrphans(db, instanceId, {
      fromExpired: now >= this.patientUntil && now - (this.renewedAt ?? now) <= LATE_MS,
      dropped,
    })) {
      logger.info({ session_id: lease.root_id, crashes: lease.crashes }, "recovering a task");
      void this.launch(lease);
    }
  }
}

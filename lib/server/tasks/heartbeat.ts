import { repeat } from "@/lib/common/repeat";
import { claimOrphans, forgetInstances, leasesOf, renewInstance } from "@/lib/store/instances/leases";
import type { Services } from "../services";
import type { Supervisor } from "./supervisor";

const BEATS_PER_LEASE = 16 / 3;
/** An instance that has missed this many beats can't tell whether the others are gone or it was. */
const LATE_BEATS = 3;
/** With no task and no other instance, a beat has next to nothing to find. */
const RESTING_BEATS = 10;

/** Keeps this instance's leases, polls behind the signals, and takes over the tasks that have no holder. */
export class Heartbeat {
  /** Logs that were this instance's at the last beat, but had no runner. */
  private unattended: string[] = [];
  /** After an outage or a stall, other instances get a whole lease's time to renew before they count as gone. */
  private noTakeoverUntil = 0;
  private renewedAt: number | undefined;
  private restsUntil = 0;
  private readonly beatMs: number;

  constructor(
    private readonly services: Services,
    private readonly supervisor: Supervisor,
    private readonly closed: AbortSignal,
  ) {
    this.beatMs = (services.config.WEFT_LEASE_SECONDS * 1000) / BEATS_PER_LEASE;
  }

  async start(): Promise<void> {
    const { connection, db, signals } = this.services;
    if (connection.embedded) await forgetInstances(db);
    await this.beat();
    signals.listen((topic) => {
      if (topic === "session") this.restsUntil = 0;
      if (topic === "all") void this.claim([]).catch(() => {});
    });
    void this.keepBeating();
  }

  private async keepBeating(): Promise<void> {
    const { logger } = this.services;
    let away = false;
    const onError = (error: unknown): void => {
      if (!away) logger.warn({ error }, "the database is away, so tasks are waiting");
      away = true;
    };
    await repeat({ everyMs: this.beatMs, until: this.closed, onError }, async () => {
      if (performance.now() < this.restsUntil && this.supervisor.runners.size === 0) return;
      await this.beat();
      if (away) logger.info("the database is back");
      away = false;
    });
  }

  async beat(): Promise<void> {
    const { connection, db, instanceId } = this.services;
    const { runners } = this.supervisor;
    const before = new Map(runners);
    await this.renew();
    const held = new Map((await leasesOf(db, instanceId)).map((lease) => [lease.root_id, lease]));
    for (const [rootId, runner] of before) {
      const lease = held.get(rootId);
      if (lease?.epoch === runner.lease.epoch) runner.channel.readIfBehind(lease);
      else runner.abandon();
    }

    // A log may lack a runner for a moment as its task starts, but not for two beats.
    const unattended = [...held.keys()].filter((id) => !runners.has(id) && !before.has(id));
    const dropped = unattended.filter((id) => this.unattended.includes(id));
    this.unattended = unattended;
    await this.claim(dropped);
    this.restsUntil =
      connection.embedded && held.size + runners.size === 0
        ? performance.now() + RESTING_BEATS * this.beatMs
        : 0;
  }

  private async renew(): Promise<void> {
    const { config, db, instanceId, signals } = this.services;
    await signals.lookForOthers(() => renewInstance(db, instanceId, config.WEFT_LEASE_SECONDS));
    const now = performance.now();
    const isLate = now - (this.renewedAt ?? now) > LATE_BEATS * this.beatMs;
    if (isLate) this.noTakeoverUntil = now + config.WEFT_LEASE_SECONDS * 1000;
    if (isLate || this.renewedAt === undefined) signals.greet();
    this.renewedAt = now;
  }

  private async claim(dropped: string[]): Promise<void> {
    const { db, instanceId, logger } = this.services;
    if (this.closed.aborted) return;
    const now = performance.now();
    const fromExpired =
      now >= this.noTakeoverUntil && now - (this.renewedAt ?? now) <= LATE_BEATS * this.beatMs;
    for (const lease of await claimOrphans(db, instanceId, { fromExpired, dropped })) {
      logger.info({ session_id: lease.root_id, crashes: lease.crashes }, "recovering a task");
      await this.supervisor.takeUp(lease);
    }
  }
}

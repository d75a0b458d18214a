import { setTimeout as sleep } from "node:timers/promises";
import { checkpointIfDue, vacuum } from "@/db/embedded-upkeep";
import { LIMITS } from "@/lib/protocol/limits";
import { isAnyBusy } from "@/lib/store/instances/leases";
import { prunePartials } from "@/lib/store/log/prune";
import type { Services } from "../services";
import { backUpDaily } from "./backups";

/** Often, so that each round is short: the embedded database does nothing else meanwhile. */
const INTERVAL_MS = 15_000;
const BACKUP_PATIENCE_MS = 60 * 60_000;

/** Prunes partials, and does for the embedded database what a server does for itself. */
export async function tidy({ connection, db, config }: Services): Promise<void> {
  const window = { ms: LIMITS.replayMs - INTERVAL_MS, events: config.WEFT_REPLAY_EVENTS };
  const pruned = await prunePartials(db, window);
  if (!connection.embedded) return;
  if (pruned > 0) await vacuum(connection.sql);
  await checkpointIfDue(connection.sql);
}

export async function maintain(services: Services, closed: AbortSignal): Promise<void> {
  const { connection, db, config, logger } = services;
  let lastChance = performance.now();
  const chores = [
    (): Promise<void> => tidy(services),
    async (): Promise<void> => {
      if (!connection.embedded) return;
      // A backup holds up every stream, so it waits for a quiet moment, though not for ever.
      if ((await isAnyBusy(db)) && performance.now() - lastChance < BACKUP_PATIENCE_MS) return;
      lastChance = performance.now();
      await backUpDaily(connection, config.WEFT_DATA_DIR);
    },
  ];
  while (!closed.aborted) {
    for (const chore of chores)
      await chore().catch((error: unknown) => closed.aborted || logger.warn({ error }, "maintenance failed"));
    await sleep(INTERVAL_MS, undefined, { signal: closed }).catch(() => {});
  }
}

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "@/lib/testing/server";
import { type Ask, throughRelay } from "./client";
import { BURST, burstMs, type Lags, lags, load } from "./load";
import {
  cpuMs,
  folderMb,
  median,
  memoryMb,
  percentile,
  record,
  timed,
  withPeakMemory,
  withStolenShare,
} from "./measure";
import { installation, type Stage, withServer } from "./stage";

const SECONDS = 10;
const LATENCY_RUNS = 3;
const LEVELLING_ROUNDS = 6;
const LATENCY_TARGETS = new Map([
  [1, 10],
  [50, 16],
  [200, 50],
]);

/** The relay and the server take turns, so that a slow spell of the machine is likely to hit both. */
async function latency(server: Server, relay: Ask, count: number): Promise<string> {
  const runs: { floor: Lags; own: Lags }[] = [];
  while (runs.length < LATENCY_RUNS)
    runs.push({
      floor: await lags(Array(count).fill(relay), SECONDS),
      own: await load(server, count, SECONDS),
    });
  const above = (part: keyof Lags, share: number): number[] =>
    runs.map(({ floor, own }) => percentile(own[part], share) - percentile(floor[part], share));
  const ms = (values: number[], share = 0.5): string => percentile(values, share).toFixed(1);
  const tails = above("steady", 0.99);
  return `${ms(tails)} ms (${ms(tails, 0)} to ${ms(tails, 1)}; median ${ms(above("steady", 0.5))}; with starts and ends ${ms(above("all", 0.99))})`;
}

export async function streaming(stage: Stage): Promise<void> {
  const relay = throughRelay(stage.relayUrl);
  const variables = await installation(stage);
  // Making the embedded database is a cost of the very first start only.
  await withServer(variables, async () => {});
  await withServer(variables, async (server) => {
    await load(server, 50, 3);
    for (const [count, target] of LATENCY_TARGETS) {
      const [[result, stolen], memory] = await withPeakMemory(server, () =>
        withStolenShare(() => latency(server, relay, count)),
      );
      record(
        `Provider write to client read, p99 above the relay's, ${count} ${count === 1 ? "chat" : "chats"}`,
        `${target} ms`,
        stage.database,
        `${result}; the host took ${(stolen * 100).toFixed(0)}% of a core`,
      );
      if (count === 200)
        record(
          "Peak server memory at 200 chats",
          "700 MB embedded, 300 MB on PostgreSQL",
          stage.database,
          `${memory.toFixed(0)} MB`,
        );
    }

    const floor = await median(5, () => timed(() => relay({ burst: BURST }, () => {})));
    const own = await median(5, () => burstMs(server));
    record(
      "A burst of 50,000 deltas, as a share of the relay's rate",
      "0.33",
      stage.database,
      `${(floor / own).toFixed(2)} (${own.toFixed(0)} against ${floor.toFixed(0)} ms)`,
    );
  });
}

export async function crowd(stage: Stage): Promise<void> {
  if (!stage.clusterUrl) return;
  await withServer(await installation(stage), async (server) => {
    const { steady } = await load(server, 1000, 20);
    const [early, late] = [0, 0.75].map((from) =>
      percentile(steady.slice(steady.length * from, steady.length * (from + 0.25)), 0.5),
    );
    record(
      "1,000 chats: median lag early and late at full load",
      "nothing lost, no growth",
      stage.database,
      `none lost; ${early?.toFixed(0)} then ${late?.toFixed(0)} ms`,
    );
  });
}

export async function levelling(stage: Stage): Promise<void> {
  const variables = { ...(await installation(stage)), WEFT_REPLAY_EVENTS: "0" };
  await withServer(variables, async () => {});
  await withServer(variables, async (server) => {
    const data = server.variables.WEFT_DATA_DIR ?? "";
    const [memory, folder, wal]: [string[], number[], number[]] = [[], [], []];
    for (let round = 0; round < LEVELLING_ROUNDS; round++) {
      await load(server, 100, 5);
      await sleep(20_000);
      memory.push(memoryMb(server).toFixed(0));
      if (stage.clusterUrl) continue;
      folder.push(folderMb(data));
      wal.push(folderMb(join(data, "db", "pg_wal")));
    }
    const disk = `; folder ${folder.join(", ")} MB, of which WAL ${wal.join(", ")} MB`;
    const result = `memory ${memory.join(", ")} MB${stage.clusterUrl ? "" : disk}`;
    record(
      `${LEVELLING_ROUNDS} rounds of 100 chats, pruned in between`,
      "levels off",
      stage.database,
      result,
    );

    if (process.platform !== "linux") return;
    // Within a minute of the last work, V8 shrinks the heap once.
    await sleep(60_000);
    const before = cpuMs(server);
    await sleep(60_000);
    record(
      "An idle server's share of a core",
      "1%",
      stage.database,
      `${((cpuMs(server) - before) / 600).toFixed(2)}%`,
    );
  });
}

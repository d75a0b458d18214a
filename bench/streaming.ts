import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Server } from "@/lib/testing/server";
import { type Ask, newChat, throughRelay, type Watched, watch } from "./client";
import {
  folderMb,
  median,
  memoryMb,
  percentile,
  record,
  timed,
  withPeakMemory,
  withStolenShare,
} from "./measure";
import { DELTAS_PER_SECOND } from "./provider";
import { installation, type Stage, withServer } from "./stage";

const BURST = 50_000;
const SECONDS = 10;
const LATENCY_RUNS = 3;
const LEVELLING_ROUNDS = 6;
const STAGGER_MS = 20.3;
const LATENCY_TARGETS = new Map([
  [1, 10],
  [50, 16],
  [200, 50],
]);

async function openChats(server: Server, count: number): Promise<Watched[]> {
  const chats: Watched[] = [];
  while (chats.length < count) chats.push(await watch(server.url, await newChat(server.url)));
  return chats;
}

interface Lags {
  /** Of the deltas written while all chats were streaming, in the order of arrival. */
  steady: number[];
  /** Also of those written while tasks were starting or ending, at 50 a second. */
  all: number[];
}

/** Starts the chats one after another, so that all of them stream together for that many seconds. */
async function lags(askers: Ask[], steadySeconds: number): Promise<Lags> {
  const found: Lags = { steady: [], all: [] };
  const settleSeconds = Math.ceil((askers.length * STAGGER_MS) / 1000) + 1;
  const seconds = settleSeconds + steadySeconds;
  const steadyFrom = performance.now() + settleSeconds * 1000;
  const onText = (text: string): void => {
    const now = performance.now();
    for (const written of text.split(";").filter(Boolean).map(Number)) {
      found.all.push(now - written);
      if (written >= steadyFrom && written < steadyFrom + steadySeconds * 1000)
        found.steady.push(now - written);
    }
  };
  await Promise.all(
    askers.map((ask, index) => sleep(index * STAGGER_MS).then(() => ask({ seconds }, onText))),
  );
  const lost = askers.length * seconds * DELTAS_PER_SECOND - found.all.length;
  if (lost !== 0) throw new Error(`${lost} deltas were lost.`);
  return found;
}

async function load(server: Server, count: number, seconds: number): Promise<Lags> {
  const chats = await openChats(server, count);
  const found = await lags(
    chats.map(({ ask }) => ask),
    seconds,
  );
  for (const chat of chats) chat.close();
  return found;
}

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
    const own = await median(5, async () => {
      const [chat] = await openChats(server, 1);
      return timed(async () => chat?.ask({ burst: BURST })).finally(() => chat?.close());
    });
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
    const ticks = (): number =>
      readFileSync(`/proc/${server.process?.pid}/stat`, "utf8")
        .split(" ")
        .slice(13, 15)
        .reduce((sum, value) => sum + Number(value), 0);
    // Within a minute of the last work, V8 shrinks the heap once.
    await sleep(60_000);
    const before = ticks();
    await sleep(60_000);
    record(
      "An idle server's share of a core",
      "1%",
      stage.database,
      `${((ticks() - before) / 60).toFixed(2)}%`,
    );
  });
}

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import postgres from "postgres";
import type { Server } from "@/lib/testing/server";
import { newChat, watch } from "./client";
import { burstMs, load } from "./load";
import { cpuMs, percentile, ratio, record, withPeakMemory } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const TASKS_IN_CHAT = 10;

type Measure = (server: Server) => Promise<Record<string, number>>;

/** The working tree and another commit take turns, so that a slow spell of the machine is likely to hit both. */
async function inTurns(
  stage: Stage,
  rounds: number,
  measure: Measure,
): Promise<(name: string, unit?: string) => string> {
  const variables = [await installation(stage), await installation(stage)] as const;
  const bins = [undefined, stage.otherBuild] as const;
  // Making the embedded database is a cost of the very first start only.
  for (const side of [0, 1] as const) await withServer(variables[side], async () => {}, bins[side]);
  const results: Record<string, number>[][] = [[], []];
  const takeTurns = async (servers: Server[]): Promise<void> => {
    for (let round = 0; round <= rounds; round++) {
      for (const side of round % 2 ? [0, 1] : [1, 0]) {
        const server = servers[side];
        const result = server && (await measure(server));
        // The first round warms up.
        if (result && round > 0) results[side]?.push(result);
      }
    }
  };
  await withServer(variables[0], (own) =>
    withServer(variables[1], (other) => takeTurns([own, other]), bins[1]),
  );
  const median = (side: number, name: string): number =>
    percentile(results[side]?.map((result) => result[name] ?? Number.NaN) ?? [], 0.5);
  return (name, unit) => ratio(median(0, name), median(1, name), unit);
}

/** Each is a prompt and a reply of one word, in a chat that has few before it. */
async function shortTasks(
  server: Server,
  chats: number,
  around = (task: () => Promise<void>): Promise<void> => task(),
): Promise<number> {
  const watched = [];
  while (watched.length < chats) watched.push(await watch(server.url, await newChat(server.url)));
  const before = cpuMs(server);
  for (const { ask } of watched)
    for (let task = 0; task < TASKS_IN_CHAT; task++) await around(() => ask("Hello"));
  const spent = cpuMs(server) - before;
  for (const { close } of watched) close();
  return spent / (chats * TASKS_IN_CHAT);
}

/** From PostgreSQL's own log. The median leaves out the tasks that a heartbeat fell into. */
async function statements(stage: Stage, server: Server): Promise<number> {
  const sql = postgres(stage.clusterUrl ?? "", { max: 1 });
  const logAll = async (which: string): Promise<void> => {
    await sql.unsafe(`alter system set log_statement = '${which}'`);
    await sql`select pg_reload_conf()`;
  };
  const logged = (): number =>
    readFileSync(stage.clusterLog ?? "", "utf8").match(/LOG: {2}(statement|execute)/g)?.length ?? 0;
  const counts: number[] = [];
  await logAll("all");
  await shortTasks(server, 1, async (task) => {
    const before = logged();
    await task();
    await sleep(40);
    counts.push(logged() - before);
  });
  await logAll("none");
  await sql.end();
  return percentile(counts, 0.5);
}

export async function taskCost(stage: Stage): Promise<void> {
  if (!stage.otherBuild) return;
  const cost = await inTurns(stage, 5, async (server) => ({ cpu: await shortTasks(server, 10) }));
  record("Server CPU for a short task", "0.6× of 0.1.0", stage.database, cost("cpu"));
  if (!stage.clusterUrl) return;
  const count = await inTurns(stage, 1, async (server) => ({ statements: await statements(stage, server) }));
  record("SQL statements for a short task", "12", stage.database, count("statements", "statements"));
}

export async function taskLag(stage: Stage): Promise<void> {
  if (!stage.otherBuild) return;
  const result = await inTurns(stage, 3, async (server) => {
    const burst = await burstMs(server);
    const one = percentile((await load(server, 1, 3)).steady, 0.99);
    const fifty = percentile((await load(server, 50, 3)).steady, 0.99);
    const [{ all }, memory] = await withPeakMemory(server, () => load(server, 200, 5));
    return { burst, one, fifty, full: percentile(all, 0.99), memory };
  });
  record("p99 lag at 200 chats, with starts and ends", "0.5× of 0.1.0", stage.database, result("full"));
  record("p99 lag at 50 chats", "1.15×", stage.database, result("fifty"));
  record("p99 lag at 1 chat", "1.15×", stage.database, result("one"));
  record("Time for a burst of 50,000 deltas", "1.15×", stage.database, result("burst"));
  record(
    "Peak memory at 200 chats, against the other build",
    "1.15×",
    stage.database,
    result("memory", "MB"),
  );
}

import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** Set by `npm run test:thorough`, which adds what takes too long for every change. */
export const IS_THOROUGH = Boolean(process.env.WEFT_THOROUGH);

/** A new folder. Within a test run, it goes when the run's own folder does. */
export function scratchFolder(): string {
  return realpathSync(mkdtempSync(join(process.env.WEFT_TEST_FOLDER ?? tmpdir(), "weft-")));
}

export async function listenOnLoopback(server: Server, port = 0): Promise<number> {
  await once(server.listen({ port, host: "127.0.0.1", backlog: 4096 }), "listening");
  const address = server.address();
  return typeof address === "object" && address ? address.port : 0;
}

const PORTS_FOR_EACH_WORKER = 500;
const WORKER = Number(process.env.TEST_PARALLEL_INDEX ?? process.env.VITEST_POOL_ID ?? 0);
// A run's workers have one parent, whose id mostly keeps them off the ports of another run.
const FIRST_PORT = 20_000 + ((process.ppid + WORKER) % 24) * PORTS_FOR_EACH_WORKER;
let portsTried = randomInt(PORTS_FOR_EACH_WORKER);

/**
 * A port that stays free while a server starts or restarts on it: each worker has ports of its own,
 * below those that the system hands out.
 */
export async function freePort(): Promise<number> {
  for (let left = PORTS_FOR_EACH_WORKER; left > 0; left--) {
    const port = FIRST_PORT + (portsTried++ % PORTS_FOR_EACH_WORKER);
    const server = createServer().listen(port, "127.0.0.1");
    if (!(await once(server, "listening").catch(() => false))) continue;
    await once(server.close(), "close");
    return port;
  }
  throw new Error(`No port from ${FIRST_PORT} on is free.`);
}

export function findProgram(name: string, alsoIn: string[] = []): string | undefined {
  const folders = [...alsoIn, ...(process.env.PATH ?? "").split(delimiter)];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** Whether tests that need something must be skipped. In CI, a skip is a failure. */
export function lacks(what: string, found: unknown): boolean {
  if (found) return false;
  if (process.env.CI) throw new Error(`CI must have ${what}.`);
  console.warn(`Skipped the tests that need ${what}, which this machine lacks.`);
  return true;
}

/** A `sleep` command that no other process on the machine runs, and a way to see if any still does. */
export function markedSleep(): { command: string; isRunning(): boolean } {
  const command = `sleep 300.${randomInt(1e9)}`;
  return {
    command,
    isRunning: () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).split("\n").includes(command),
  };
}

/** Scales a simulation's usual number of cases by `WEFT_SIMULATION_RUNS`, which counts the engine's. */
export function simulationRuns(usual: number): { numRuns: number; seed: number } {
  const { WEFT_SIMULATION_RUNS = IS_THOROUGH ? 2000 : 400, WEFT_SIMULATION_SEED = 1 } = process.env;
  return {
    numRuns: Math.ceil((usual * Number(WEFT_SIMULATION_RUNS)) / 400),
    seed: Number(WEFT_SIMULATION_SEED),
  };
}

import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** A new folder. Within a test run, it goes when the run's own folder does. */
export function scratchFolder(): string {
  return realpathSync(mkdtempSync(join(process.env.WEFT_TEST_FOLDER ?? tmpdir(), "weft-")));
}

export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
  const address = server.address();
  return typeof address === "object" && address ? address.port : 0;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), "close");
  return port;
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

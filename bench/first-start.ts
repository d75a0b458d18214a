import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { record } from "./measure";
import { installation, type Stage } from "./stage";

/** The memory of all that `npm start` leaves running, after it has built Weft and made its database. */
export async function firstStart(stage: Stage): Promise<void> {
  for (const stamp of ["dist/weft-built", ".next/weft-built"]) rmSync(stamp);
  const env = { ...process.env, ...(await installation(stage)), PORT: "0", CI: "1" };
  const npm = spawn("npm", ["start"], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  await new Promise((ready, fail) => {
    npm.stdout.on("data", (chunk: Buffer) => chunk.includes("Weft is ready") && ready(undefined));
    npm.on("exit", () => fail(new Error("npm start ended.")));
  });
  await sleep(20_000);
  const sizes = execFileSync("ps", ["-A", "-o", "pgid=,rss="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([group, kilobytes = 0]) => (group === npm.pid ? kilobytes / 1024 : []));
  const total = sizes.reduce((sum, size) => sum + size);
  record(
    "Memory at rest after a first `npm start`, npm's included",
    "350 MB",
    stage.database,
    `${total.toFixed(0)} MB in ${sizes.length} processes`,
  );
  process.kill(-Number(npm.pid), "SIGTERM");
  await once(npm, "close");
}

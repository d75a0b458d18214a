import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { listenOnLoopback, scratchFolder } from "@/lib/testing/machine";
import { beside } from "./beside";
import { newChat, runCommand, watch } from "./client";
import { percentile, record } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const MEGABYTE = Buffer.alloc(1e6);
const MEGABYTES = 1000;
const RUNS = 3;

export async function proxy(stage: Stage): Promise<void> {
  if (stage.clusterUrl) return;
  const site = createServer((_, response) => {
    response.setHeader("content-length", MEGABYTES * MEGABYTE.length);
    Readable.from(Array(MEGABYTES).fill(MEGABYTE)).pipe(response);
  });
  const host = `127.0.0.1:${await listenOnLoopback(site)}`;
  const download = `curl -fsS -o /dev/null -w '%{speed_download}' ${host}`;
  await withServer({ ...(await installation(stage)), WEFT_FETCH_ALLOW: host }, async (server) => {
    const workspace = scratchFolder();
    const chat = await watch(
      server.url,
      await newChat(server.url, { workspace, approval_mode: "allow-all" }),
    );
    async function inChat(flags: string): Promise<string> {
      await runCommand(chat, `${download} ${flags} > speed`, { hosts: [host] });
      return readFileSync(join(workspace, "speed"), "utf8");
    }
    const ways = {
      "a tunnel": () => inChat("--proxytunnel"),
      "plain HTTP": () => inChat(""),
      direct: async () => (await promisify(execFile)("sh", ["-c", `${download} --noproxy '*'`])).stdout,
    };
    const speeds = Object.entries(ways).map(([name, run]) => ({ name, run, found: [] as number[] }));
    const result = await beside(server, async () => {
      for (let round = 0; round < RUNS; round++)
        for (const { run, found } of speeds) found.push(Number(await run()) / 1e6);
      return speeds.map(({ name, found }) => `${name} ${percentile(found, 0.5).toFixed(0)} MB/s`).join(", ");
    });
    record("Beside a download through the proxy", "1 s; 100 MB/s, or half of direct", stage.database, result);
    chat.close();
  }).finally(() => site.close());
}

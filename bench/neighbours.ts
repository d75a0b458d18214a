import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import sharp from "sharp";
import type { StreamItem } from "@/lib/protocol/events";
import { isMessage } from "@/lib/protocol/messages";
import type { SessionDetail } from "@/lib/protocol/resources";
import { scratchFolder } from "@/lib/testing/machine";
import { weftCommand } from "@/lib/testing/server";
import { beside, stop, type Work } from "./beside";
import { call, isIdle, newChat, send, watch } from "./client";
import { record, timed } from "./measure";
import type { Order } from "./provider";
import { seedChat, seeding } from "./seed";
import { installation, type Stage, withServer } from "./stage";

/** Starts a task, and stops it a moment after an item has come. */
function stoppedAfter(order: Order, settings: object, isReached: (item: StreamItem) => boolean): Work {
  return async ({ url }) => {
    const chat = await watch(url, await newChat(url, settings));
    let hasEnded = false;
    const reached = chat.next(isReached);
    void chat.next(isIdle).then(() => {
      hasEnded = true;
    });
    await Promise.all([reached, send(url, chat.id, order)]);
    await sleep(500);
    const result = hasEnded ? "ended by its limit" : `Stop took ${(await stop(url, chat)).toFixed(0)} ms`;
    chat.close();
    return result;
  };
}

const is = (type: string) => (item: StreamItem) => (isMessage(item) ? item.payload.type : item.type) === type;

async function noise(megabytes: number): Promise<object> {
  const side = Math.round(Math.sqrt((megabytes * 2 ** 20) / 3));
  const png = await sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } })
    .png({ compressionLevel: 0 })
    .toBuffer();
  return { type: "attachment", name: "noise.png", data: png.toString("base64") };
}

async function sendImages(url: string, id: string, count: number): Promise<void> {
  const chat = await watch(url, id);
  for (let sent = 0; sent < count; sent++)
    await Promise.all([
      chat.next(isIdle),
      call(url, "POST", `/api/sessions/${id}/tasks`, { input: [await noise(6)] }),
    ]);
  chat.close();
}

export async function neighbours(stage: Stage): Promise<void> {
  const variables = await installation(stage);
  const longChat = await seeding(variables, (db) => seedChat(db, 20_000));
  const workspace = scratchFolder();
  writeFileSync(
    join(workspace, "big.txt"),
    Array.from({ length: 1_000_000 }, (_, line) => `${line}`.padEnd(48, ".")).join("\n"),
  );
  const allowed = { approval_mode: "allow-all" };
  const commands = (calls: number): Order => ({ calls, name: "exec_command", input: { cmd: "sleep 30" } });
  const fork = (url: string, id: string): Promise<SessionDetail> =>
    call(url, "POST", `/api/sessions/${id}/fork`);
  const seconds = async (work: () => Promise<unknown>): Promise<string> =>
    `took ${((await timed(work)) / 1000).toFixed(1)} s`;

  const works: Record<string, Work> = {
    "a reply with 5,000 commands": stoppedAfter(commands(5000), allowed, is("request_end")),
    "a reply with 250 commands": stoppedAfter(commands(250), allowed, is("request_end")),
    "a reply with 80,000 blocks": stoppedAfter({ blocks: 80_000 }, allowed, is("request_end")),
    "the approval of a write over a 49 MB file": stoppedAfter(
      { calls: 1, name: "write_file", input: { file_path: "big.txt", content: "Small" } },
      { workspace },
      is("approval_request"),
    ),
    "a fork of 20,000 messages": ({ url }) => seconds(() => fork(url, longChat)),
    "reading 20,000 messages at once": ({ url }) =>
      seconds(() => call(url, "GET", `/api/sessions/${longChat}/messages`)),
    "deleting 20,000 messages": ({ url }) => seconds(() => call(url, "DELETE", `/api/sessions/${longChat}`)),
    "50 forks at once of a chat with a 6 MB image": async ({ url }) => {
      const id = await newChat(url);
      await sendImages(url, id, 1);
      return seconds(() => Promise.all(Array.from({ length: 50 }, () => fork(url, id))));
    },
    "50 images of 6 MB in a chat": async ({ url }) => {
      await sendImages(url, await newChat(url), 50);
      return `the largest request held ${(stage.provider.largestRequest / 2 ** 20).toFixed(1)} MB`;
    },
    "a backup of those 300 MB": async (server) => {
      const file = join(scratchFolder(), "backup");
      const took = await seconds(async () => {
        const { code, output } = await weftCommand(["backup", file], server.variables, undefined, 300_000);
        if (code !== 0) throw new Error(output);
      });
      rmSync(file);
      return took;
    },
  };
  await withServer(variables, async (server) => {
    for (const [name, work] of Object.entries(works))
      record(
        `A neighbour's longest wait during ${name}`,
        "1 s; Stop 3 s",
        stage.database,
        await beside(server, work),
      );
  });
}

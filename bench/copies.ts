import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import type { Bisection } from "@/lib/protocol/copies";
import { scratchFolder } from "@/lib/testing/machine";
import { beside } from "./beside";
import { treeOf } from "./checkpoints";
import { call, newChat, runCommand, type Watched, watch } from "./client";
import { compare, record, timed } from "./measure";
import { installation, type Stage, withServer } from "./stage";

const DEPENDENCY_FILES = 40_000;
const STEPS = 20;

const shell = (script: string, ...args: string[]): Promise<unknown> =>
  promisify(execFile)("sh", ["-ec", script, "sh", ...args]);

/** A repository of 2,000 files, with 1 GB of dependencies. */
async function largeProject(): Promise<string> {
  const root = treeOf(2000);
  const identity = "-c user.name=Bench -c user.email=bench@example.com";
  await shell(
    `cd "$1"; echo node_modules > .gitignore; git init -q; git add -A; git ${identity} commit -qm First`,
    root,
  );
  for (let index = 0; index < DEPENDENCY_FILES; index++) {
    const folder = join(
      root,
      "node_modules",
      `package-${Math.floor(index / 80)}`,
      `lib-${Math.floor(index / 10)}`,
    );
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${index}.js`), randomBytes(Math.ceil(2 ** 30 / DEPENDENCY_FILES)));
  }
  await shell('sync -f "$1"', root);
  return root;
}

export async function copies(stage: Stage): Promise<void> {
  const workspace = await largeProject();
  await withServer(await installation(stage), async (server) => {
    const { url } = server;
    const chats: Watched[] = [];
    async function chatIn(isolation: string, folder = workspace): Promise<Watched> {
      const chat = await watch(
        url,
        await newChat(url, { workspace: folder, isolation, approval_mode: "auto" }),
      );
      chats.push(chat);
      return chat;
    }
    async function firstCommand(): Promise<number> {
      const chat = await chatIn("copy");
      const ms = await timed(() => runCommand(chat, "true"));
      await call(url, "DELETE", `/api/sessions/${chat.id}`);
      await shell('sync -f "$1"', workspace);
      return ms;
    }
    async function plainCopy(): Promise<number> {
      const to = scratchFolder();
      const ms = await timed(() => shell('cp -a "$1" "$2"; sync -f "$2"', workspace, to));
      await shell('rm -r "$2"; sync -f "$1"', workspace, to);
      return ms;
    }
    const note = (work: string, target: string, result: string): void =>
      record(work, target, stage.database, result);
    note(
      "A copy's first command with 1 GB of dependencies, against cp -a and a sync",
      "1.5×",
      await compare(3, firstCommand, plainCopy),
    );

    const [inCopy, inPlace] = [await chatIn("copy"), await chatIn("none")];
    const making = async (): Promise<string> =>
      `the copy took ${((await timed(() => runCommand(inCopy, "true"))) / 1000).toFixed(1)} s`;
    note("The longest that another chat waits while that copy is made", "1 s", await beside(server, making));
    // A copy is counted after each task, which is done before a person sends the next.
    const later = (chat: Watched) => async (): Promise<number> => {
      await call(url, "GET", `/api/sessions/${inCopy.id}/copy`);
      return timed(() => runCommand(chat, "true"));
    };
    note(
      "A later command in the copy, against one in place",
      "1×",
      await compare(8, later(inCopy), later(inPlace)),
    );

    const searched = await chatIn("copy", treeOf(2000));
    for (let step = 1; step <= STEPS; step++) await runCommand(searched, "echo step >> steps");
    const path = `/api/sessions/${searched.id}/bisect`;
    let search: Bisection | undefined;
    const ms = await timed(async () => {
      await call(url, "POST", path, { cmd: 'test "$(cat steps | wc -l)" -lt 13' });
      while (search?.state !== "ended")
        search = (await sleep(50).then(() => call<{ bisect: Bisection }>(url, "GET", path))).bisect;
    });
    if (!search?.message?.includes("step 13 of"))
      throw new Error(`The search went wrong: ${search?.message}`);
    note(
      `Searching ${STEPS} steps on 2,000 files`,
      "8 runs",
      `${search.runs} runs in ${(ms / 1000).toFixed(1)} s`,
    );
    for (const chat of chats) chat.close();
  });
  await shell('rm -r "$1"', workspace);
}

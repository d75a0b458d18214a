import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

import type { Launch } from "../commands/process";

/** A task's next command mostly comes within this, and so needs no new network. */
const LINGER_MS = 10_000;

interface Network {
  /** Of its user namespace and its network namespace. While they are open, it lasts. */
  descriptors: Promise<number[]>;
  users: number;
  closing?: NodeJS.Timeout;
}

export interface Entry {
  /** What starts a program inside. */
  argv: string[];
  leave(): void;
}

/** A private network for each chat, with nothing in it but a loopback. It exists while commands use it. */
export class Loopbacks {
  private readonly networks = new Map<string, Network>();

  /** The same launch, which shares the chat's network where it would share the host's. */
  async moveInto<T extends Launch>(chatId: string, launch: T): Promise<T> {
    const { argv, leave } = await this.enter(chatId).catch(async (error: unknown) => {
      await launch.afterExit?.();
      throw error;
    });
    async function afterExit(): Promise<void> {
      leave();
      await launch.afterExit?.();
    }
    return { ...launch, argv: [...argv, ...launch.argv], afterExit };
  }

  async enter(chatId: string): Promise<Entry> {
    const network = this.networks.get(chatId) ?? { descriptors: openNetwork(), users: 0 };
    this.networks.set(chatId, network);
    network.users++;
    clearTimeout(network.closing);
    const descriptors = await network.descriptors.catch((error: unknown) => {
      if (this.networks.get(chatId) === network) this.networks.delete(chatId);
      throw error;
    });
    const [user, net] = descriptors.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
    const close = (): void => {
      this.networks.delete(chatId);
      for (const descriptor of descriptors) closeSync(descriptor);
    };
    return {
      argv: ["nsenter", "--preserve-credentials", `--user=${user}`, `--net=${net}`],
      leave(): void {
        if (--network.users === 0) network.closing = setTimeout(close, LINGER_MS).unref();
      },
    };
  }
}

/** bubblewrap makes the namespaces and brings the loopback up. With `--dev` it would nest a second user namespace. */
async function openNetwork(): Promise<number[]> {
  const isolation = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"];
  const maker = spawn("bwrap", [...isolation, "/bin/sh", "-c", "echo $$; read never"], {
    stdio: ["pipe", "pipe", "ignore"],
  });
  try {
    maker.stdin.on("error", () => {});
    const said = await Promise.race([once(maker.stdout, "data"), once(maker, "exit").then(() => undefined)]);
    if (!said) throw new Error("bubblewrap couldn't make the chat's private network.");
    return ["user", "net"].map((kind) => openSync(`/proc/${Number.parseInt(said[0], 10)}/ns/${kind}`, "r"));
  } finally {
    maker.stdin.end();
  }
}

import type { Socket } from "node:net";
import type { Launch } from "../commands/process";
import { ChatNetwork, type Occupant } from "./chat-network";
import { ProcessSockets } from "./process-sockets";
import { withProxy } from "./proxy-variables";

/** A task's next command mostly comes within this, and so needs no new network. */
const LINGER_MS = 10_000;

interface Shared {
  network: Promise<ChatNetwork>;
  users: number;
  closing?: NodeJS.Timeout;
}

export interface InNetwork {
  /** Connects to an address as the program sees it. */
  connect(address: string, port: number): Promise<Socket>;
}

/** A private network for each chat, which exists while something uses it. */
export class ChatNetworks {
  private readonly shared = new Map<string, Shared>();

  /** The same launch, which shares the chat's network where it would share the host's. */
  async moveInto<T extends Launch>(
    chatId: string,
    launch: T,
    occupant: Occupant = {},
  ): Promise<T & InNetwork> {
    const shared = this.use(chatId);
    let network: ChatNetwork | undefined;
    const afterExit = async (): Promise<void> => {
      network?.occupants.delete(occupant);
      occupant.passage?.close();
      this.release(chatId, shared);
      await launch.afterExit?.();
    };
    try {
      const entered = await shared.network;
      network = entered;
      const { passage } = occupant;
      const env = passage
        ? withProxy(launch.env, await entered.proxyPort(), await passage.opening())
        : launch.env;
      entered.occupants.add(occupant);
      return {
        ...launch,
        argv: [...entered.entry, ...launch.argv],
        env,
        onStart(pid: number): void {
          occupant.sockets = new ProcessSockets(pid);
          launch.onStart?.(pid);
        },
        afterExit,
        connect: (address, port) => entered.connect(address, port),
      };
    } catch (error) {
      await afterExit();
      throw error;
    }
  }

  private use(chatId: string): Shared {
    const shared = this.shared.get(chatId) ?? { network: ChatNetwork.open(), users: 0 };
    this.shared.set(chatId, shared);
    shared.network.catch(() => this.forget(chatId, shared));
    shared.users++;
    clearTimeout(shared.closing);
    return shared;
  }

  private release(chatId: string, shared: Shared): void {
    const close = (): void => {
      this.forget(chatId, shared);
      shared.network.then(
        (network) => network.close(),
        () => {},
      );
    };
    if (--shared.users === 0) shared.closing = setTimeout(close, LINGER_MS).unref();
  }

  private forget(chatId: string, shared: Shared): void {
    if (this.shared.get(chatId) === shared) this.shared.delete(chatId);
  }
}

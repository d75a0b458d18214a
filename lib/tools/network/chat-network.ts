import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { LIMITS } from "@/lib/protocol/limits";
import { withoutBrackets } from "../web/addresses";
import { Bridge } from "./bridge";
import type { Passage } from "./passage";
import type { ProcessSockets } from "./process-sockets";
import { createProxy } from "./proxy";

/** A command, or a browser, while it is in a chat's network. */
export interface Occupant {
  /** Without one, it has no way out. */
  passage?: Passage;
  /** Once it has started. */
  sockets?: ProcessSockets;
}

/** One chat's private network. It holds a loopback, and on that Weft's proxy. */
export class ChatNetwork {
  readonly occupants = new Set<Occupant>();
  /** What starts a program inside. */
  readonly entry: string[];
  private bridge: Bridge | undefined;
  private proxy: Promise<{ listener: Server; port: number }> | undefined;
  private readonly clients = new Map<Socket, Promise<Occupant | undefined> | undefined>();

  /** While its user namespace and its network namespace are open, it lasts. */
  private constructor(private readonly descriptors: number[]) {
    const [user, net] = descriptors.map((descriptor) => `/proc/${process.pid}/fd/${descriptor}`);
    this.entry = ["nsenter", "--preserve-credentials", `--user=${user}`, `--net=${net}`];
  }

  /** bubblewrap makes the namespaces and brings the loopback up. With `--dev` it would nest a second user namespace. */
  static async open(): Promise<ChatNetwork> {
    const isolation = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"];
    const maker = spawn("bwrap", [...isolation, "/bin/sh", "-c", "echo $$; read never"], {
      stdio: ["pipe", "pipe", "ignore"],
    });
    try {
      maker.stdin.on("error", () => {});
      const said = await Promise.race([
        once(maker.stdout, "data"),
        once(maker, "exit").then(() => undefined),
      ]);
      if (!said) throw new Error("bubblewrap couldn't make the chat's private network.");
      const pid = Number.parseInt(said[0], 10);
      return new ChatNetwork(["user", "net"].map((kind) => openSync(`/proc/${pid}/ns/${kind}`, "r")));
    } finally {
      maker.stdin.end();
    }
  }

  /** Starts the proxy at the first call. */
  async proxyPort(): Promise<number> {
    this.proxy ??= this.startProxy().catch((error: unknown) => {
      this.proxy = undefined;
      throw error;
    });
    return (await this.proxy).port;
  }

  /** Connects to a server inside, at an address or at a name of the loopback. */
  connect(name: string, port: number): Promise<Socket> {
    const bridge = this.liveBridge();
    if (!name.endsWith("localhost")) return bridge.connect(withoutBrackets(name), port);
    return bridge.connect("127.0.0.1", port).catch(() => bridge.connect("::1", port));
  }

  close(): void {
    this.bridge?.close();
    void this.proxy?.then(
      ({ listener }) => listener.close(),
      () => {},
    );
    for (const client of this.clients.keys()) client.destroy();
    for (const descriptor of this.descriptors) closeSync(descriptor);
  }

  private liveBridge(): Bridge {
    if (!this.bridge || this.bridge.hasEnded) this.bridge = new Bridge(this.entry);
    return this.bridge;
  }

  private async startProxy(): Promise<{ listener: Server; port: number }> {
    const listener = await this.liveBridge().listen();
    const proxy = createProxy({
      passageOf: async (client) => (await this.ownerOf(client))?.passage,
      connect: (name, port) => this.connect(name, port),
    });
    listener.maxConnections = LIMITS.connectionsInChat;
    listener
      .unref()
      .on("error", () => {})
      .on("connection", (client) => {
        this.clients.set(client, undefined);
        client.setNoDelay().once("close", () => this.clients.delete(client));
        proxy.emit("connection", client);
      });
    return { listener, port: Object(listener.address()).port };
  }

  /** All of a chat's commands can reach the proxy, so none may be taken at its word about who it is. */
  private ownerOf(client: Socket): Promise<Occupant | undefined> {
    const find = async (): Promise<Occupant | undefined> => {
      const { remoteAddress, remotePort = 0, localPort = 0 } = client;
      const occupants = [...this.occupants];
      if (remoteAddress !== "127.0.0.1") return undefined;
      if (occupants.length === 1) return occupants[0];
      for (const occupant of occupants.reverse())
        if (await occupant.sockets?.hasConnection(remotePort, localPort)) return occupant;
      return undefined;
    };
    const owner = this.clients.get(client) ?? find();
    if (this.clients.has(client)) this.clients.set(client, owner);
    return owner;
  }
}

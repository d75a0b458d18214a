import { type ChildProcess, spawn } from "node:child_process";
import { Server, Socket } from "node:net";
import { z } from "zod";
import { type Deferred, deferred } from "@/lib/common/deferred";

/** A socket is sent paused, or its first bytes would be lost. */
const PROGRAM = `
const net = require("node:net");
process.on("disconnect", () => process.exit());
process.on("message", ({ id, host, port }) => {
  const fail = ({ message, code }) => process.send({ id, failure: { message, code } });
  if (port) {
    const socket = net.connect({ host, port, noDelay: true }, () => process.send({ id }, socket));
    socket.pause().on("error", fail);
  } else {
    const server = net.createServer().on("error", fail);
    server.listen({ host, port }, () => process.send({ id }, server, () => server.close()));
  }
});`;

const reply = z.object({
  id: z.int(),
  failure: z.object({ message: z.string(), code: z.string().optional() }).optional(),
});

/**
 * A small process inside a chat's network. It listens or connects there and hands the socket over,
 * so the bytes themselves never pass through it.
 */
export class Bridge {
  hasEnded = false;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, Deferred<unknown>>();
  private lastId = 0;

  /** `entry` is what starts a program in the network. */
  constructor([program = "", ...entry]: string[]) {
    this.child = spawn(program, [...entry, process.execPath, "--eval", PROGRAM], {
      env: { NODE_ENV: "production", PATH: process.env.PATH },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", (message, handle) => {
      const { id, failure } = reply.parse(message);
      this.waiting.get(id)?.resolve(failure ? Object.assign(new Error(failure.message), failure) : handle);
    });
    for (const event of ["error", "exit"]) this.child.on(event, () => this.close());
    this.child.unref();
    this.child.channel?.unref();
  }

  async listen(): Promise<Server> {
    const handle = await this.ask("127.0.0.1", 0);
    if (handle instanceof Server) return handle;
    throw handle;
  }

  async connect(address: string, port: number): Promise<Socket> {
    const handle = await this.ask(address, port);
    if (handle instanceof Socket) return handle;
    throw handle ?? new Error("The connection was reset.");
  }

  close(): void {
    this.hasEnded = true;
    this.child.kill();
    for (const { resolve } of this.waiting.values())
      resolve(new Error("The chat's network can't be entered."));
  }

  private async ask(host: string, port: number): Promise<unknown> {
    const [id, answer] = [++this.lastId, deferred<unknown>()];
    this.waiting.set(id, answer);
    this.child.send({ id, host, port });
    return answer.promise.finally(() => this.waiting.delete(id));
  }
}

import { once } from "node:events";
import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Duplex } from "node:stream";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { flush, flushFileSystem } from "@/lib/common/durable";
import { DB_FOLDER } from "./location";
import { PLANNER_SETTINGS } from "./planner";

/** PGlite in a worker thread, behind something that postgres.js takes for a socket. */
export class EmbeddedServer {
  private worker: Promise<Worker> | undefined;
  private socket: Duplex | undefined;
  private closed = false;

  private constructor(private readonly folder: string) {}

  /** A new database is made beside its place and moved in, so neither a kill nor a power cut leaves half of one. */
  static async open(folder: string): Promise<EmbeddedServer> {
    // By default V8 also optimises the WebAssembly that runs only at the start, which costs seconds of CPU.
    setFlagsFromString("--wasm-tiering-budget=100000000");
    if (!existsSync(folder)) {
      const draft = new EmbeddedServer(`${folder}.new`);
      await rm(draft.folder, { recursive: true, force: true });
      await draft.running();
      await draft.close();
      await flushFileSystem(draft.folder);
      await rename(draft.folder, folder);
      await flush(dirname(folder));
    }
    const server = new EmbeddedServer(folder);
    await server.running();
    return server;
  }

  async connect(): Promise<Duplex> {
    const worker = await this.running();
    worker.postMessage("connect");
    this.socket = new Duplex({
      read(): void {},
      write(chunk: Buffer, _encoding, done): void {
        worker.postMessage(new Uint8Array(chunk));
        done();
      },
      final(done): void {
        done();
        this.destroy();
      },
    });
    return this.socket;
  }

  async close(): Promise<void> {
    this.closed = true;
    const worker = await this.worker?.catch(() => undefined);
    if (!worker) return;
    worker.postMessage("close");
    await once(worker, "exit");
  }

  /** A worker that died, as on a full disk, is replaced at the next connection. */
  private running(): Promise<Worker> {
    if (this.closed) return Promise.reject(lost("The embedded database is closed."));
    this.worker ??= new Promise((resolve, reject) => {
      const worker = new Worker(join(DB_FOLDER, "embedded-worker.mjs"), {
        workerData: { folder: this.folder, planner: PLANNER_SETTINGS },
        execArgv: [],
      });
      worker.on("message", (reply: Uint8Array | "ready") => {
        if (reply === "ready") resolve(worker);
        else this.socket?.push(Buffer.from(reply.buffer, reply.byteOffset, reply.byteLength));
      });
      worker.on("error", (error: Error) => reject(lost(`The embedded database failed: ${error.message}`)));
      worker.on("exit", () => {
        this.worker = undefined;
        this.socket?.destroy();
        reject(lost("The embedded database stopped."));
      });
    });
    return this.worker;
  }
}

function lost(message: string): Error {
  return Object.assign(new Error(message), { code: "CONNECTION_CLOSED" });
}

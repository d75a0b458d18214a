import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Duplex } from "node:stream";
import { promisify } from "node:util";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { flush, flushFileSystem } from "@/lib/common/durable";
import { DB_FOLDER } from "./location";
import { PLANNER_SETTINGS } from "./planner";

const WORKER = join(DB_FOLDER, "embedded-worker.mjs");
/** By default V8 also optimises the WebAssembly that runs only at the start, which costs seconds of CPU. */
const V8_FLAG = "--wasm-tiering-budget=100000000";

/** PGlite in a worker thread, behind something that postgres.js takes for a socket. */
export class EmbeddedServer {
  private worker: Promise<Worker> | undefined;
  private socket: Duplex | undefined;
  private closed = false;

  private constructor(private readonly folder: string) {}

  /** A new database is made beside its place and moved in, so neither a kill nor a power cut leaves half of one. */
  static async open(folder: string): Promise<EmbeddedServer> {
    setFlagsFromString(V8_FLAG);
    if (!existsSync(folder)) {
      // The process that made an earlier draft may have outlived a killed server, so each draft has a name of its own.
      const prefix = `${basename(folder)}.new`;
      for (const name of await readdir(dirname(folder)))
        if (name.startsWith(prefix))
          await rm(join(dirname(folder), name), { recursive: true }).catch(() => {});
      const draft = `${folder}.new-${crypto.randomUUID()}`;
      // Making it takes memory that a thread wouldn't give back.
      await promisify(execFile)(process.execPath, [V8_FLAG, WORKER, draft]);
      await flushFileSystem(draft);
      await rename(draft, folder);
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
      const worker = new Worker(WORKER, {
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

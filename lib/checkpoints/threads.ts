import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Semaphore } from "@/lib/common/semaphore";
import type { JobReply, JobRequest, Jobs } from "./jobs";

const MAX_THREADS = 6;
const IDLE_MS = 5 * 60_000;

interface Idle {
  worker: Worker;
  /** The workspace that it last worked on, and still holds the tree of. */
  root: unknown;
  timer: NodeJS.Timeout;
}

export interface Done<Name extends keyof Jobs> {
  result: ReturnType<Jobs[Name]>;
  /** By how much the store grew. */
  addedBytes: number;
}

/** The threads in which files are scanned, hashed, compared and put back. None exists until one is needed. */
export class Threads {
  private readonly places = new Semaphore(MAX_THREADS);
  private readonly closed = new AbortController();
  private idle: Idle[] = [];

  constructor(private readonly folder: string) {}

  /** An abort ends the job's thread, and the job with it. */
  async run<Name extends keyof Jobs>(
    name: Name,
    input: Parameters<Jobs[Name]>[1],
    stopped?: AbortSignal,
  ): Promise<Done<Name>> {
    const signal = stopped ?? this.closed.signal;
    const release = await this.places.acquire(signal);
    const root: unknown = Object(input).root;
    let worker: Worker | undefined;
    try {
      signal.throwIfAborted();
      worker = this.take(root);
      worker.postMessage({ folder: this.folder, name, input } satisfies JobRequest);
      const reply: JobReply<Done<Name>["result"]> = (await once(worker, "message", { signal }))[0];
      this.rest(worker, root);
      worker = undefined;
      if ("error" in reply) throw Object.assign(new Error(reply.error), { fileCode: reply.code });
      return reply;
    } finally {
      await worker?.terminate();
      release?.();
    }
  }

  async close(): Promise<void> {
    this.closed.abort();
    await Promise.all(this.idle.splice(0).map(({ worker }) => worker.terminate()));
  }

  private take(root: unknown): Worker {
    const chosen = this.idle.findLast((idle) => idle.root === root) ?? this.idle.at(-1);
    this.idle = this.idle.filter((idle) => idle !== chosen);
    clearTimeout(chosen?.timer);
    const worker =
      chosen?.worker ??
      new Worker(createRequire(import.meta.url).resolve("#checkpoint-worker"), { execArgv: [] });
    worker.ref();
    return worker;
  }

  private rest(worker: Worker, root: unknown): void {
    const end = (): void => {
      this.idle = this.idle.filter((idle) => idle.worker !== worker);
      void worker.terminate();
    };
    worker.unref();
    this.idle.push({ worker, root, timer: setTimeout(end, IDLE_MS).unref() });
  }
}

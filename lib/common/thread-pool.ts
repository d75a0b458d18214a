import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { Semaphore } from "./semaphore";

interface PoolOptions {
  /** The thread's file, as `package.json` names it under `imports`. It answers each message with one. */
  entry: string;
  maxThreads: number;
  /** How long a thread waits for more work before it gives its memory back. */
  idleMs: number;
}

interface Idle {
  worker: Worker;
  subject: unknown;
  timer: NodeJS.Timeout;
}

/** Threads for work that would hold up the server. None exists until one is needed. */
export class ThreadPool<Request, Reply> {
  private readonly places: Semaphore;
  private idle: Idle[] = [];

  constructor(private readonly options: PoolOptions) {
    this.places = new Semaphore(options.maxThreads);
  }

  /** An abort ends the thread. Requests with the same `subject` go to the same thread if it is free, which may still have that in memory. */
  async run(request: Request, signal: AbortSignal, subject?: unknown): Promise<Reply> {
    const release = await this.places.acquire(signal);
    let worker: Worker | undefined;
    try {
      signal.throwIfAborted();
      worker = this.take(subject);
      const reply = await this.ask(worker, request, signal);
      this.rest(worker, subject);
      worker = undefined;
      return reply;
    } finally {
      await worker?.terminate();
      release?.();
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.idle.map(({ worker }) => worker.terminate()));
  }

  private async ask(worker: Worker, request: Request, signal: AbortSignal): Promise<Reply> {
    const fail = (code: number): boolean =>
      worker.emit(
        "error",
        new Error(`The thread ${this.options.entry} ended with code ${code} before it answered.`),
      );
    worker.once("exit", fail).postMessage(request);
    return (await once(worker, "message", { signal }).finally(() => worker.off("exit", fail)))[0];
  }

  private take(subject: unknown): Worker {
    const chosen = this.idle.findLast((idle) => idle.subject === subject) ?? this.idle.at(-1);
    if (chosen) {
      this.forget(chosen.worker);
      chosen.worker.ref();
      return chosen.worker;
    }
    const worker = new Worker(createRequire(import.meta.url).resolve(this.options.entry), { execArgv: [] });
    // An error always comes before an exit. If there is work, `ask` reports it.
    return worker.on("error", () => this.forget(worker)).on("exit", () => this.forget(worker));
  }

  private rest(worker: Worker, subject: unknown): void {
    const end = (): void => {
      this.forget(worker);
      void worker.terminate();
    };
    worker.unref();
    this.idle.push({ worker, subject, timer: setTimeout(end, this.options.idleMs).unref() });
  }

  private forget(worker: Worker): void {
    clearTimeout(this.idle.find((idle) => idle.worker === worker)?.timer);
    this.idle = this.idle.filter((idle) => idle.worker !== worker);
  }
}

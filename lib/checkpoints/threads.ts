import { ThreadPool } from "@/lib/common/thread-pool";
import type { RoutineReply, RoutineRequest, Routines } from "./routines";

export interface Done<Name extends keyof Routines> {
  result: ReturnType<Routines[Name]>;
  /** By how much the store grew. */
  addedBytes: number;
}

/** The threads in which files are scanned, hashed, compared and put back. */
export class Threads {
  private readonly closed = new AbortController();
  private readonly pool = new ThreadPool<RoutineRequest, RoutineReply<never>>({
    entry: "#checkpoint-worker",
    maxThreads: 6,
    idleMs: 5 * 60_000,
  });

  constructor(private readonly folder: string) {}

  async run<Name extends keyof Routines>(
    name: Name,
    input: Parameters<Routines[Name]>[1],
    stopped: AbortSignal = this.closed.signal,
  ): Promise<Done<Name>> {
    // A thread keeps the tree of the workspace that it last worked on.
    const reply = await this.pool.run({ folder: this.folder, name, input }, stopped, Object(input).root);
    if ("error" in reply) throw Object.assign(new Error(reply.error), { fileCode: reply.code });
    return reply;
  }

  close(): Promise<void> {
    this.closed.abort();
    return this.pool.close();
  }
}

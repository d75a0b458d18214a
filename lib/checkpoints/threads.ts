import { ThreadPool } from "@/lib/common/thread-pool";
import { Refused } from "@/lib/protocol/errors";
import type { RoutineReply, RoutineRequest, RoutineTable } from "./serve-routines";

export interface Done<Result> {
  result: Result;
  /** By how much the store grew. */
  addedBytes: number;
}

/** The threads in which files are scanned, hashed, compared and put back. */
export class Threads<Routines extends RoutineTable> {
  private readonly closed = new AbortController();
  private readonly pool: ThreadPool<RoutineRequest, RoutineReply<never>>;

  /** `storeFor` gives the folder of the objects that a routine works with. */
  constructor(
    entry: string,
    private readonly storeFor: (input: never) => string,
  ) {
    this.pool = new ThreadPool({ entry, maxThreads: 6, idleMs: 5 * 60_000 });
  }

  async run<Name extends keyof Routines & string>(
    name: Name,
    input: Parameters<Routines[Name]>[1],
    stopped: AbortSignal = this.closed.signal,
  ): Promise<Done<ReturnType<Routines[Name]>>> {
    // A thread keeps the tree of the workspace that it last worked on.
    const reply = await this.pool.run(
      { folder: this.storeFor(input), name, input },
      stopped,
      Object(input).root,
    );
    if ("refused" in reply) throw new Refused(...reply.refused);
    if ("error" in reply) throw Object.assign(new Error(reply.error), { fileCode: reply.code });
    return reply;
  }

  close(): Promise<void> {
    this.closed.abort();
    return this.pool.close();
  }
}

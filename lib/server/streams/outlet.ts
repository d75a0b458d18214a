import type { ServerResponse } from "node:http";
import { onAbort, sharedAbortController } from "@/lib/common/abort";
import { type Deferred, deferred } from "@/lib/common/deferred";
import { LIMITS } from "@/lib/protocol/limits";

/** Half the limit, because the write that fills the buffer may overshoot. */
const ROOM_BYTES = LIMITS.clientBufferBytes / 2;

export interface Heartbeat {
  text: string;
  everyMs: number;
}

/**
 * One SSE response. Writers ask for room first, so a client that doesn't read costs little.
 *
 * Next.js opens and ends the response through `body`. What lies between is written to the Node
 * response directly, because a web stream costs each delta a dozen promises.
 */
export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  private readonly closer = sharedAbortController();
  /** What was written before Next.js sent the headers. */
  private early: Buffer[] | undefined = [];
  private drained: Deferred<void> | undefined;

  constructor(
    private readonly response: ServerResponse,
    heartbeat: Heartbeat,
  ) {
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      // The headers wait for a first chunk.
      if (!response.headersSent) return controller.enqueue(Buffer.from(heartbeat.text));
      this.writeEarly();
      await new Promise((ended) => onAbort(this.closed, () => ended(undefined)));
      controller.close();
    };
    this.body = new ReadableStream({ pull }, { highWaterMark: 0 });

    const timer = setInterval(() => this.hasRoom && this.write(heartbeat.text), heartbeat.everyMs);
    this.closed.addEventListener("abort", () => {
      clearInterval(timer);
      this.release();
    });
    response.on("drain", () => this.release()).on("close", () => this.close());
    if (response.destroyed) this.close();
  }

  get closed(): AbortSignal {
    return this.closer.signal;
  }

  get hasRoom(): boolean {
    const waiting = this.early?.reduce((sum, chunk) => sum + chunk.length, 0);
    return (waiting ?? this.response.writableLength) < ROOM_BYTES;
  }

  async room(): Promise<void> {
    while (!this.hasRoom && !this.closed.aborted) {
      this.drained ??= deferred();
      await this.drained.promise;
    }
    this.closed.throwIfAborted();
  }

  write(text: string): void {
    if (!text || this.closed.aborted) return;
    if (this.early) this.early.push(Buffer.from(text));
    else {
      // Left to itself, Node would put the write off with a tick of its own.
      this.response.cork();
      this.response.write(Buffer.from(text));
      this.response.uncork();
    }
  }

  close(): void {
    this.closer.abort();
  }

  private writeEarly(): void {
    for (const chunk of this.early ?? []) this.response.write(chunk);
    this.early = undefined;
    this.release();
  }

  private release(): void {
    this.drained?.resolve();
    this.drained = undefined;
  }
}

import { sharedAbortController } from "@/lib/engine/abort";
import { type Deferred, deferred } from "@/lib/protocol/deferred";
import { LIMITS } from "@/lib/protocol/limits";

/** The body of one SSE response. Writers ask for room first, so a client that doesn't read costs little. */
export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  private readonly closer = sharedAbortController();
  private controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  private drained: Deferred<void> | undefined;

  constructor(heartbeat: { text: string; everyMs: number }) {
    this.body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.controller = controller;
        },
        pull: () => this.release(),
        cancel: () => this.closer.abort(),
      },
      // Half the limit, because the write that fills the buffer may overshoot.
      { highWaterMark: LIMITS.clientBufferBytes / 2, size: (chunk) => chunk.byteLength },
    );
    this.write(heartbeat.text);
    const timer = setInterval(() => this.hasRoom && this.write(heartbeat.text), heartbeat.everyMs);
    this.closed.addEventListener("abort", () => {
      clearInterval(timer);
      this.release();
    });
  }

  get closed(): AbortSignal {
    return this.closer.signal;
  }

  get hasRoom(): boolean {
    return (this.controller?.desiredSize ?? 0) > 0;
  }

  async room(): Promise<void> {
    while (!this.hasRoom && !this.closed.aborted) {
      this.drained ??= deferred();
      await this.drained.promise;
    }
    this.closed.throwIfAborted();
  }

  write(text: string): void {
    if (text && !this.closed.aborted) this.controller?.enqueue(Buffer.from(text));
  }

  close(): void {
    if (this.closed.aborted) return;
    this.closer.abort();
    this.controller?.close();
  }

  private release(): void {
    this.drained?.resolve();
    this.drained = undefined;
  }
}

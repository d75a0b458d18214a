import { sharedAbortController } from "@/lib/common/abort";
import { type Deferred, deferred } from "@/lib/common/deferred";
import { LIMITS } from "@/lib/protocol/limits";

/** Half the limit, because the write that fills the buffer may overshoot. */
const ROOM_BYTES = LIMITS.clientBufferBytes / 2;
/** A write of this size is worth a chunk of its own. */
const GATHERED_CHARS = 16_000;

export interface KeepAlive {
  text: string;
  everyMs: number;
}

/** The body of one SSE response. Writers ask for room first, so a client that doesn't read costs little. */
export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  private readonly closer = sharedAbortController();
  /** Until the stream is closed or cancelled. */
  private controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  private drained: Deferred<void> | undefined;
  private readonly timer: NodeJS.Timeout;
  private gathered = "";
  private gathering: NodeJS.Timeout | undefined;

  /** What is written within `gatherMs` after a chunk goes out together, as the next one. */
  constructor(
    { text, everyMs }: KeepAlive,
    private readonly gatherMs = 0,
  ) {
    this.body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.controller = controller;
        },
        pull: () => this.release(),
        cancel: () => this.end(),
      },
      { highWaterMark: ROOM_BYTES, size: (chunk) => chunk.length },
    );
    // The headers wait for a first chunk.
    this.controller?.enqueue(Buffer.from(text));
    this.timer = setInterval(() => this.hasRoom && this.write(text), everyMs);
  }

  get closed(): AbortSignal {
    return this.closer.signal;
  }

  get hasRoom(): boolean {
    return (this.controller?.desiredSize ?? 0) > 0;
  }

  async room(): Promise<void> {
    while (this.controller && !this.hasRoom) {
      this.drained ??= deferred();
      await this.drained.promise;
    }
    this.closed.throwIfAborted();
  }

  write(text: string): void {
    this.gathered += text;
    if (!this.gathering || this.gathered.length > GATHERED_CHARS) this.flush();
  }

  close(): void {
    this.flush();
    this.controller?.close();
    this.end();
  }

  private flush(): void {
    const text = this.gathered;
    this.gathered = "";
    clearTimeout(this.gathering);
    this.gathering = text && this.gatherMs ? setTimeout(() => this.flush(), this.gatherMs) : undefined;
    if (text) this.controller?.enqueue(Buffer.from(text));
  }

  private end(): void {
    this.controller = undefined;
    clearInterval(this.timer);
    this.closer.abort();
    this.release();
  }

  private release(): void {
    this.drained?.resolve();
    this.drained = undefined;
  }
}

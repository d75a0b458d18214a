import { onAbort } from "./abort";

/** Lets a number of holders in at once, and the others in the order in which they asked. */
export class Semaphore {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  /** Resolves to the function that gives the place back, or to `undefined` if the signal aborts first. */
  acquire(signal: AbortSignal): Promise<(() => void) | undefined> {
    if (this.free > 0) {
      this.free--;
      return Promise.resolve(() => this.release());
    }
    return new Promise((resolve) => {
      const admit = (): void => {
        stopListening();
        resolve(() => this.release());
      };
      this.waiting.add(admit);
      const stopListening = onAbort(signal, () => this.waiting.delete(admit) && resolve(undefined));
    });
  }

  private release(): void {
    const [next] = this.waiting;
    if (next && this.waiting.delete(next)) next();
    else this.free++;
  }
}

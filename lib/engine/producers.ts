/** The concurrent parts of one turn. A part may add more while it runs. */
export class Producers {
  private running = 0;
  private settle: { resolve(): void; reject(error: unknown): void } | undefined;
  /** Resolves when all parts are done, and rejects as soon as one throws. */
  readonly done = new Promise<void>((resolve, reject) => {
    this.settle = { resolve, reject };
  });

  spawn(producer: () => Promise<unknown>): void {
    this.running++;
    producer().then(() => --this.running === 0 && this.settle?.resolve(), this.settle?.reject);
  }
}

import { deferred } from "./deferred";

/** Lets holders of one key take turns, in the order in which they asked. */
export class KeyedLock {
  private readonly last = new Map<string, Promise<void>>();

  /** The place in line is taken at once. Resolves to the function that releases the key. */
  async acquire(key: string): Promise<() => void> {
    const before = this.last.get(key);
    const { promise: mine, resolve: release } = deferred();
    this.last.set(key, mine);
    await before;
    return () => {
      if (this.last.get(key) === mine) this.last.delete(key);
      release();
    };
  }

  isHeld(key: string): boolean {
    return this.last.has(key);
  }

  async hold<T>(key: string, work: () => Promise<T>): Promise<T> {
    const release = await this.acquire(key);
    try {
      return await work();
    } finally {
      release();
    }
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable } from "./errors";

const RETRY_MS = 250;

/** Waits out a database that is away, for as long as it takes or until the signal aborts. */
export async function untilAvailable<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  while (true) {
    try {
      return await work();
    } catch (error) {
      if (!isUnavailable(error)) throw error;
      await sleep(RETRY_MS, undefined, { signal });
    }
  }
}

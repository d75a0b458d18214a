import { setMaxListeners } from "node:events";

/** Calls `listener` when the signal aborts, at once if it has. Returns a way to stop listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener, { once: true });
  return () => signal.removeEventListener("abort", listener);
}

/** The work's result, or `undefined` as soon as the signal aborts, even if the work ignores it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(undefined));
    work.then(resolve, reject).finally(stopListening);
  });
}

/**
 * Gives each value to `take` until the source ends, `take` returns true, or the signal aborts.
 * Resolves to what the source returned, if it got that far.
 */
export function consume<T, R>(
  source: AsyncIterator<T, R>,
  signal: AbortSignal,
  take: (value: T) => boolean,
): Promise<R | undefined> {
  // A signal's own flag is slow to read, for something that is read twice for each delta.
  let aborted = false;
  const stopListening = onAbort(signal, () => {
    aborted = true;
  });
  async function pump(): Promise<R | undefined> {
    while (!aborted) {
      const next = await source.next();
      if (aborted) break;
      if (next.done) return next.value;
      if (take(next.value)) break;
    }
    source.return?.().catch(() => {});
    return undefined;
  }
  return unlessAborted(pump().finally(stopListening), signal);
}

/** A controller whose signal may have many listeners without Node taking that for a leak. */
export function sharedAbortController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

import { isRefused } from "@/lib/protocol/errors";

const PAUSE_MS = 150;
const RETRY_MS = 2000;

/**
 * Runs a read when asked, one run at a time, with a pause after each. Asking during a run gives one
 * more. So does a failure on the way, which a proxy can cause even while the stream is up.
 */
export function coalesced(read: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      const retries = await read().then(() => false, mayPass);
      wanted ||= retries;
      await new Promise((resolve) => setTimeout(resolve, retries ? RETRY_MS : PAUSE_MS));
    }
    running = false;
  };
}

export function mayPass(error: unknown): boolean {
  return !isRefused(error) || error.status < 400 || error.status >= 500;
}

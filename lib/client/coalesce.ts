/** Runs `work` when asked, one run at a time, with a pause after each. Asking during a run gives one more. */
export function coalesced(work: () => Promise<void>, pauseMs = 150): () => void {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      // A failed read is repeated when the connection is back.
      await work().catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    running = false;
  };
}

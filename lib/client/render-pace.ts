const SHORTEST_MS = 100;
const LONGEST_MS = 500;
const PAUSE_PER_WORK = 10;

/** How long deltas gather between renders: longer where rendering is slow, so that typing stays smooth. */
export class RenderPace {
  pauseMs = SHORTEST_MS;
  private measuring = false;

  /** Times React's render, which is a microtask, and then the frame's layout and paint. */
  async time(update: () => void): Promise<void> {
    const began = performance.now();
    update();
    // A hidden tab has no frames, so one measurement may last until it is shown again.
    if (this.measuring || !globalThis.requestAnimationFrame) return;
    this.measuring = true;
    await Promise.resolve();
    const rendering = performance.now() - began;
    await new Promise(requestAnimationFrame);
    const frameBegan = performance.now();
    await new Promise((resolve) => setTimeout(resolve));
    const work = rendering + performance.now() - frameBegan;
    this.pauseMs = Math.min(LONGEST_MS, Math.max(SHORTEST_MS, work * PAUSE_PER_WORK));
    this.measuring = false;
  }
}

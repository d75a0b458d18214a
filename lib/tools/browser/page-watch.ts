import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Request } from "playwright-core";
import { ellipsize } from "@/lib/common/text";

const KEPT_EVENTS = 20;
const EVENT_CHARS = 600;
const QUIET_MS = 300;
const LONGEST_SETTLING_MS = 4000;

/** Collects what goes wrong in a browser's pages, and knows when they are at rest. */
export class PageWatch {
  private readonly events = new Set<string>();
  private dropped = 0;
  private readonly loading = new Set<Request>();
  private lastChange = 0;

  constructor(context: BrowserContext) {
    context.on("console", (message) => {
      // A failed request is told once, with its address.
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        this.note(`Console error: ${message.text()}`);
    });
    context.on("weberror", (failure) =>
      this.note(`Uncaught ${failure.error().stack || failure.error().message}`),
    );
    context.on("dialog", (dialog) => {
      this.note(`Accepted a dialog (${dialog.type()}): ${dialog.message()}`);
      dialog.accept().catch(() => {});
    });
    context.on("request", (request) => {
      if (request.resourceType() !== "eventsource") this.loading.add(request);
    });
    context.on("requestfinished", (request) => this.end(request));
    context.on("requestfailed", (request) => {
      const why = request.failure()?.errorText;
      if (why !== "net::ERR_ABORTED") this.noteFailure(request, String(why));
      this.end(request);
    });
    context.on("response", (response) => {
      if (response.status() >= 400) this.noteFailure(response.request(), `status ${response.status()}`);
    });
  }

  /** Waits until no request has been under way for a moment, or for as long as is worth it. */
  async settle(): Promise<void> {
    const began = Date.now();
    const isQuiet = (): boolean =>
      this.loading.size === 0 && Date.now() - Math.max(began, this.lastChange) >= QUIET_MS;
    while (!isQuiet() && Date.now() - began < LONGEST_SETTLING_MS) await sleep(50);
    // A request that never ends is waited for only once.
    for (const request of this.loading) this.note(`Still loading: ${request.url()}`);
    this.loading.clear();
  }

  takeEvents(): string[] {
    const events = [...this.events, ...(this.dropped > 0 ? [`And ${this.dropped} more.`] : [])];
    this.events.clear();
    this.dropped = 0;
    return events;
  }

  private end(request: Request): void {
    this.loading.delete(request);
    this.lastChange = Date.now();
  }

  private noteFailure(request: Request, why: string): void {
    if (!request.url().endsWith("/favicon.ico"))
      this.note(`Failed request: ${request.method()} ${ellipsize(request.url(), 300)} (${why})`);
  }

  private note(event: string): void {
    if (this.events.size < KEPT_EVENTS) this.events.add(ellipsize(event, EVENT_CHARS));
    else this.dropped++;
  }
}

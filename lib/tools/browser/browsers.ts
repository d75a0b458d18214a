import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import type { Passage } from "../network/passage";
import type { Sandbox } from "../sandbox/sandbox";
import { Browser } from "./browser";
import { findChromium } from "./chromium";
import type { BrowserReply, BrowserRequest } from "./messages";

interface Held {
  browser: Browser;
  memberId: string | undefined;
  startedAt: number;
  /** Left out while a call uses it. */
  idle?: NodeJS.Timeout;
}

export interface BrowserUse {
  chatId: string;
  memberId: string | undefined;
  secrets: string[];
  passage: Passage | undefined;
  signal: AbortSignal;
}

/** This instance's browsers: one for each version of a chat that has used one lately. */
export class Browsers {
  /** The one that was used longest ago is first. */
  private readonly held = new Map<string, Held>();
  private readonly chromium: string | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly setting: string | undefined,
  ) {
    this.chromium = findChromium(setting);
  }

  /** Why the agent has no browser here, and what to do about it. */
  get problem(): string | undefined {
    if (!this.sandbox.active)
      return `It runs only in the sandbox, and this server has none: ${this.sandbox.problem}.`;
    if (!this.sandbox.networks) return "It needs nsenter, from util-linux, which doesn't work here.";
    if (this.chromium) return undefined;
    return this.setting
      ? `WEFT_CHROMIUM names ${this.setting}, which is no program. Mend that, and restart Weft.`
      : "Install Chromium, as with `apt install chromium-headless-shell`, or set WEFT_CHROMIUM to its path. Then restart Weft.";
  }

  /** A version's calls come one at a time. */
  async use(rootId: string, request: BrowserRequest, use: BrowserUse): Promise<BrowserReply> {
    const held = this.take(rootId, use);
    try {
      return await held.browser.ask(request, use.passage, use.signal);
    } finally {
      held.idle = setTimeout(
        () => this.end(rootId, held),
        held.browser.isClosed ? 0 : LIMITS.browserIdleMs,
      ).unref();
    }
  }

  async close(rootIds: Iterable<string> = this.held.keys()): Promise<void> {
    const ending = [...rootIds].flatMap((rootId) => {
      const held = this.held.get(rootId);
      if (held) this.end(rootId, held);
      return held?.browser.ended ?? [];
    });
    await Promise.all(ending);
  }

  private take(rootId: string, { chatId, memberId, secrets, passage }: BrowserUse): Held {
    const known = this.held.get(rootId);
    if (known && (known.browser.isClosed || Date.now() - known.startedAt > LIMITS.browserLifeMs))
      this.end(rootId, known);
    let held = this.held.get(rootId);
    if (!held) {
      if (memberId)
        this.makeRoom(LIMITS.browsersOfMember, "A member", (other) => other.memberId === memberId);
      this.makeRoom(LIMITS.browsersInServer, "This server", () => true);
      const browser = new Browser(
        { sandbox: this.sandbox, chromium: this.chromium ?? "", chatId, secrets },
        passage,
      );
      held = { browser, memberId, startedAt: Date.now() };
    }
    clearTimeout(held.idle);
    held.idle = undefined;
    this.held.delete(rootId);
    this.held.set(rootId, held);
    return held;
  }

  private makeRoom(limit: number, who: string, counts: (held: Held) => boolean): void {
    const counted = [...this.held].filter(([, held]) => counts(held));
    if (counted.length < limit) return;
    const oldest = counted.find(([, { idle }]) => idle);
    if (!oldest)
      throw new CodedError(
        "too_many_browsers",
        `${who} can use ${limit} browsers at once. Call it again in a moment.`,
      );
    this.end(...oldest);
  }

  private end(rootId: string, held: Held): void {
    clearTimeout(held.idle);
    held.browser.close();
    if (this.held.get(rootId) === held) this.held.delete(rootId);
  }
}

import { unlessAborted } from "@/lib/common/abort";
import { deferred } from "@/lib/common/deferred";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { ToolCall } from "@/lib/protocol/messages";
import { effectOf } from "../built-in";
import { opensFiles } from "../effect";
import type { ToolContext } from "../tool";
import type { CommandSlots } from "./command-slots";
import type { Output } from "./step";

/**
 * When the calls of one task may run. File tools take turns. Any other call waits for those before it, but holds up
 * nobody. The browser and a command outside the sandbox run alone: they take turns too, after the commands before them.
 */
export class CallOrder {
  private readonly turns = new KeyedLock();
  private readonly commands = new Set<Promise<void>>();

  constructor(
    private readonly slots: CommandSlots,
    private readonly memberId: () => string | undefined,
  ) {}

  async afterEarlierTurns(): Promise<void> {
    (await this.turns.acquire(""))();
  }

  async *step(call: ToolCall, { signal, sandbox }: ToolContext, next: () => Output): Output {
    const effect = effectOf(call, sandbox);
    const runsAlone = effect.browses || effect.leavesSandbox;
    const earlier = [...this.commands];
    const ended = deferred();
    if (effect.runs) this.commands.add(ended.promise);
    const releases: (() => void)[] = [ended.resolve, () => this.commands.delete(ended.promise)];
    try {
      if (opensFiles(effect) || runsAlone) releases.push(await this.turns.acquire(""));
      else await this.afterEarlierTurns();
      if (runsAlone) await unlessAborted(Promise.all(earlier), signal);
      if (effect.runs) releases.push(await this.slots.acquire(this, signal, this.memberId()));
      signal.throwIfAborted();
      return yield* next();
    } finally {
      for (const release of releases) release();
    }
  }
}

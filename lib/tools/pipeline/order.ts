import { unlessAborted } from "@/lib/common/abort";
import { deferred } from "@/lib/common/deferred";
import { KeyedLock } from "@/lib/common/keyed-lock";
import type { ToolCall } from "@/lib/protocol/messages";
import { effectOf } from "../built-in";
import { opensFiles } from "../effect";
import type { ToolContext } from "../tool";
import type { CommandSlots } from "./command-slots";
import type { Output } from "./step";

interface Entered {
  sessionId: string | undefined;
  takesTurn: boolean;
  ended: Promise<void>;
}

/**
 * When the calls of one task may run. Commands run side by side. File tools, the browser and a command outside
 * the sandbox take turns, also among subagents, and wait for the commands that their own session called before.
 */
export class CallOrder {
  private readonly turns = new KeyedLock();
  private readonly entered = new Set<Entered>();
  /** The commands of any session that no longer wait for a turn. */
  private readonly commands = new Set<Promise<void>>();

  constructor(
    private readonly slots: CommandSlots,
    private readonly memberId: () => string | undefined,
  ) {}

  /** Resolves when a session's earlier calls that take turns have ended, and with `commandsToo` its commands. */
  async afterEarlier(sessionId: string | undefined, commandsToo: boolean): Promise<void> {
    const earlier = [...this.entered].filter(
      (call) => call.sessionId === sessionId && (commandsToo || call.takesTurn),
    );
    await Promise.all(earlier.map(({ ended }) => ended));
  }

  async *step(call: ToolCall, { signal, sandbox, subagentId }: ToolContext, next: () => Output): Output {
    const effect = effectOf(call, sandbox);
    const takesTurn = opensFiles(effect) || !!effect.browses || !!effect.leavesSandbox;
    const earlier = this.afterEarlier(subagentId, takesTurn);
    const { promise: ended, resolve: end } = deferred();
    const own = { sessionId: subagentId, takesTurn, ended };
    if (takesTurn || effect.runs) this.entered.add(own);
    const releases: (() => void)[] = [];
    try {
      await unlessAborted(earlier, signal);
      signal.throwIfAborted();
      const release = await this.turns.acquire("");
      if (takesTurn) releases.push(release);
      else release();
      // Nothing may change git's settings between their check and their use.
      if (effect.leavesSandbox) await unlessAborted(Promise.all(this.commands), signal);
      if (effect.runs) {
        this.commands.add(ended);
        releases.push(await this.slots.acquire(this, signal, this.memberId()));
      }
      signal.throwIfAborted();
      return yield* next();
    } finally {
      for (const release of releases) release();
      this.entered.delete(own);
      this.commands.delete(ended);
      end();
    }
  }
}

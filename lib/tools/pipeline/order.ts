import { KeyedLock } from "@/lib/common/keyed-lock";
import type { ToolCall } from "@/lib/protocol/messages";
import { effectOf } from "../built-in";
import { opensFiles } from "../effect";
import type { ToolContext } from "../tool";
import type { CommandSlots } from "./command-slots";
import type { Output } from "./step";

/** When the calls of one task may run. File tools take turns; any other call waits for those before it, but holds up nobody. */
export class CallOrder {
  private readonly files = new KeyedLock();

  constructor(
    private readonly slots: CommandSlots,
    private readonly memberId: () => string | undefined,
  ) {}

  async afterEarlierFileCalls(): Promise<void> {
    (await this.files.acquire(""))();
  }

  async *step(call: ToolCall, { signal, sandbox }: ToolContext, next: () => Output): Output {
    const effect = effectOf(call, sandbox);
    let release: (() => void) | undefined;
    try {
      if (opensFiles(effect)) release = await this.files.acquire("");
      else await this.afterEarlierFileCalls();
      if (effect.runs) release = await this.slots.acquire(this, signal, this.memberId());
      signal.throwIfAborted();
      return yield* next();
    } finally {
      release?.();
    }
  }
}

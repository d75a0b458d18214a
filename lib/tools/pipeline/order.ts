import { KeyedLock } from "@/lib/common/keyed-lock";
import type { ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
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

  async *step({ name }: ToolCall, { signal }: ToolContext, next: () => Output): Output {
    const traits = BUILT_IN_TOOLS.get(name)?.traits ?? [];
    let release: (() => void) | undefined;
    try {
      if (traits.includes("files")) release = await this.files.acquire("");
      else await this.afterEarlierFileCalls();
      if (traits.includes("process")) release = await this.slots.acquire(this, signal, this.memberId());
      signal.throwIfAborted();
      return yield* next();
    } finally {
      release?.();
    }
  }
}

import { KeyedLock } from "@/lib/common/keyed-lock";
import { Semaphore } from "@/lib/common/semaphore";
import { CodedError } from "@/lib/protocol/codes";
import { LIMITS } from "@/lib/protocol/limits";
import type { ToolCall } from "@/lib/protocol/messages";
import { BUILT_IN_TOOLS } from "../built-in";
import type { ToolContext } from "../tool";
import type { Output } from "./step";

/** Long enough for a burst of short commands to pass. */
const SERVER_WAIT_MS = 5000;

/** When the calls of one task may run. File tools take turns; any other call waits for those before it, but holds up nobody. */
export class CallOrder {
  private readonly files = new KeyedLock();
  private readonly commandsOfTask = new Semaphore(LIMITS.commandsInChat);

  constructor(private readonly commandsOfServer: Semaphore) {}

  async afterEarlierFileCalls(): Promise<void> {
    (await this.files.acquire(""))();
  }

  async *step({ name }: ToolCall, { signal }: ToolContext, next: () => Output): Output {
    const traits = BUILT_IN_TOOLS.get(name)?.traits ?? [];
    const held: ((() => void) | undefined)[] = [];
    try {
      if (traits.includes("files")) held.push(await this.files.acquire(""));
      else await this.afterEarlierFileCalls();
      if (traits.includes("process")) {
        held.push(await this.commandsOfTask.acquire(signal));
        held.push(
          await this.commandsOfServer.acquire(AbortSignal.any([signal, AbortSignal.timeout(SERVER_WAIT_MS)])),
        );
      }
      signal.throwIfAborted();
      if (held.includes(undefined))
        throw new CodedError(
          "too_many_commands",
          `The server is at its limit of ${LIMITS.commandsInServer} commands at once, so this one did not run. Call it again later.`,
        );
      return yield* next();
    } finally {
      for (const release of held) release?.();
    }
  }
}

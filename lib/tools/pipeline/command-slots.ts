import { unlessAborted } from "@/lib/common/abort";
import { deferred } from "@/lib/common/deferred";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";

/** So that busy chats can't shut out the others. */
const KEPT_FOR_FIRST_COMMANDS = 16;
/** Long enough for a burst of short commands to pass. */
const FIRST_COMMAND_WAIT_MS = 5000;

/** How many commands run at once, in each task, for each member and on this instance. */
export class CommandSlots {
  private readonly running = new Map<object | string, number>();
  private total = 0;
  private freed = deferred();

  constructor(private readonly waitMs = FIRST_COMMAND_WAIT_MS) {}

  /** Resolves to the function that gives the slot back. A task that runs other commands waits for as long as those take. */
  async acquire(task: object, signal: AbortSignal, memberId?: string): Promise<() => void> {
    const deadline = AbortSignal.timeout(this.waitMs);
    const isAtOwnLimit = (): boolean => (this.running.get(memberId ?? "") ?? 0) >= LIMITS.commandsOfMember;
    while (!this.hasRoomFor(task) || isAtOwnLimit()) {
      const isFirst = !this.running.has(task);
      if (isFirst && deadline.aborted) {
        const limit = isAtOwnLimit()
          ? `A member is at their limit of ${LIMITS.commandsOfMember}`
          : `The server is at its limit of ${LIMITS.commandsInServer}`;
        const message = `${limit} commands at once, so this one did not run. Call it again later.`;
        throw new CodedError("too_many_commands", message);
      }
      await unlessAborted(this.freed.promise, isFirst ? AbortSignal.any([signal, deadline]) : signal);
      signal.throwIfAborted();
    }
    const holders = memberId ? [task, memberId] : [task];
    this.count(holders, 1);
    return () => {
      this.count(holders, -1);
      this.freed.resolve();
      this.freed = deferred();
    };
  }

  private hasRoomFor(task: object): boolean {
    const own = this.running.get(task) ?? 0;
    return (
      own < LIMITS.commandsInChat &&
      this.total < LIMITS.commandsInServer - (own > 0 ? KEPT_FOR_FIRST_COMMANDS : 0)
    );
  }

  private count(holders: (object | string)[], by: number): void {
    for (const holder of holders) {
      const own = (this.running.get(holder) ?? 0) + by;
      if (own > 0) this.running.set(holder, own);
      else this.running.delete(holder);
    }
    this.total += by;
  }
}

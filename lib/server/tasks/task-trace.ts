import type { Db } from "@/db/connection";
import type { Trace } from "@/lib/engine/ports";
import type { OmniMessage } from "@/lib/protocol/messages";
import type { DirectiveId } from "@/lib/store/directives/directive";
import { ownMessage, readTraceTail } from "@/lib/store/log/traces";
import type { Entry, MessageEntry } from "@/lib/trace/entries";
import type { Held } from "./held";
import type { TaskPeople } from "./task-people";

/** The engine's Trace port over a held log. Each message is stored together with the mark on the directive that it carries out. */
export function taskTrace(db: Db, held: Held, people: TaskPeople): Trace {
  const { rootId, channel, log, ends } = held;
  async function appendWhole(entries: MessageEntry[]): Promise<void> {
    const done = entries.flatMap(({ message }): DirectiveId | [] => channel.carryOut(message) ?? []);
    await log.append(
      entries.flatMap((entry) => [entry, ...stateChangeAfter(entry.message)]),
      done,
    );
    if (done.some(({ type }) => type === "prompt" || type === "compact")) people.followLog();
    held.onStored();
  }
  return {
    async read(sessionId) {
      const tail = await held.retrying(() => readTraceTail(db, rootId, sessionId));
      const partials = ends.partials.filter(
        ({ body }) => (JSON.parse(body).origin?.at(-1) ?? rootId) === sessionId,
      );
      return [...tail, ...partials.map(ownMessage)];
    },
    append: (entries) =>
      entries.every(({ kind }) => kind === "partial") ? log.append(entries) : appendWhole(entries),
  };
}

/** The root's compaction within a task shows in the task's state. One by hand is its own state. */
function stateChangeAfter({ payload, origin }: OmniMessage): Entry[] {
  const isCompaction = payload.type === "compaction_begin" || payload.type === "compaction_end";
  if (origin || !isCompaction || payload.reason === "manual") return [];
  const state = payload.type === "compaction_begin" ? "compacting" : "running";
  return [{ kind: "event", event: { type: "task_state", state } }];
}

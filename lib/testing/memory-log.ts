import { addToTotals, NO_TOTALS, usageIn } from "@/lib/protocol/usage";
import { isSeenBy } from "@/lib/trace/entries";

/** The Trace port over an array, for tests of the engine alone. The store has its own tests. */
export class MemoryLog {
  entries = [];

  constructor(readonly rootId = "root") {}

  seenBy(reader, upTo = this.entries.length) {
    return this.entries
      .slice(0, upTo)
      .filter(({ kind }) => isSeenBy(reader, kind))
      .map(({ message }) => message);
  }

  openPartials(upTo = this.entries.length) {
    const entries = this.entries.slice(0, upTo);
    const closed = new Set(entries.filter(({ kind }) => kind !== "partial").map(({ message }) => message.id));
    return entries.map(({ message }) => message).filter(({ id }) => !closed.has(id));
  }

  own(sessionId, messages) {
    return messages
      .filter(({ origin }) => (origin?.at(-1) ?? this.rootId) === sessionId)
      .map(({ origin: _, ...message }) => message);
  }

  trace(sessionId = this.rootId) {
    return this.own(sessionId, this.seenBy("trace"));
  }

  history(cursor) {
    const messages = this.seenBy("history", cursor);
    const totals = messages.flatMap(({ payload }) => usageIn(payload) ?? []).reduce(addToTotals, NO_TOTALS);
    return {
      messages,
      partials: this.openPartials(cursor),
      cursor,
      state: "idle",
      approvals: [],
      before: null,
      totals,
    };
  }

  /** What the stream carries after a cursor. */
  itemsAfter(cursor) {
    return this.entries
      .slice(cursor)
      .filter(({ kind }) => isSeenBy("stream", kind))
      .map(({ kind, message }) => (kind === "prompt" ? { type: "prompt", message } : message));
  }

  async read(sessionId) {
    return [...this.trace(sessionId), ...this.own(sessionId, this.openPartials())];
  }

  /** Through JSON, as a database would have it. */
  async append(entries) {
    this.entries.push(...JSON.parse(JSON.stringify(entries)));
  }
}

import { unlessAborted } from "@/lib/common/abort";
import { repeat } from "@/lib/common/repeat";
import { invalid } from "@/lib/protocol/errors";
import type { SearchPage } from "@/lib/protocol/resources";
import type { Person } from "@/lib/store/people/users";
import { findMessages, type Place } from "@/lib/store/search/find";
import { indexLog, logsBehind } from "@/lib/store/search/indexing";
import { type Reader, readerOf } from "@/lib/store/sessions/readers";
import type { Services } from "../services";

const INDEX_EVERY_MS = 15_000;
/** How long a search waits for the index to catch up, before it answers with what is there. */
const CATCH_UP_MS = 3000;
const PAGE_KEY = /^(\d{1,14})\.([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.(\d{1,15})$/;

/** Search in the messages of all chats that a person sees, and the upkeep of its index. */
export class Search {
  private indexing: Promise<void> | undefined;

  constructor(
    private readonly services: Services,
    private readonly closed: AbortSignal,
  ) {}

  async find(
    person: Person,
    { q, limit, before }: { q: string; limit: number; before?: string },
  ): Promise<SearchPage> {
    const older = before ? parsePageKey(before) : undefined;
    const reader = await readerOf(this.services.db, person.id);
    const isWhole = await this.catchUpBriefly(reader);
    const found = await findMessages(this.services.connection.unprepared, reader, {
      q,
      limit: limit + 1,
      before: older,
    });
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      hits: found.slice(0, limit).map(({ seq: _, ...hit }) => hit),
      before: last ? `${Date.parse(last.timestamp)}.${last.session_id}.${last.seq}` : null,
      ...(!isWhole && { indexing: true }),
    };
  }

  /** Returns whether the index now has all that the reader sees. */
  async catchUpBriefly(reader: Reader): Promise<boolean> {
    const caughtUp = this.catchUp(reader).then(() => true);
    return (await unlessAborted(caughtUp, AbortSignal.timeout(CATCH_UP_MS))) ?? false;
  }

  maintain(): Promise<void> {
    const onError = (error: unknown): void => this.services.logger.warn({ error }, "indexing failed");
    return repeat({ everyMs: INDEX_EVERY_MS, until: this.closed, atOnce: true, onError }, () =>
      this.indexIdleLogs(),
    );
  }

  /** A busy log is indexed only for a search, since it would be behind again at once. */
  private async catchUp(reader: Reader): Promise<void> {
    const { connection, db } = this.services;
    const behind = await logsBehind(db, reader);
    for (const log of behind) if (log.state !== "idle") await indexLog(connection, log);
    if (behind.some(({ state }) => state === "idle")) await this.indexIdleLogs();
  }

  private indexIdleLogs(): Promise<void> {
    const { connection, db } = this.services;
    const indexAll = async (): Promise<void> => {
      while (!this.closed.aborted) {
        const behind = await logsBehind(db);
        if (behind.length === 0) return;
        for (const log of behind) await indexLog(connection, log);
      }
    };
    this.indexing ??= indexAll().finally(() => {
      this.indexing = undefined;
    });
    return this.indexing;
  }
}

function parsePageKey(key: string): Place {
  const [, time, session_id, seq] = PAGE_KEY.exec(key) ?? [];
  if (!session_id) throw invalid("before must be the `before` of an earlier page.");
  return { timestamp: new Date(Number(time)).toISOString(), session_id, seq: Number(seq) };
}

import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import type { ServerEvent } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import { canReplay, entriesAt, readAfter, readHead } from "@/lib/store/log/read";
import type { StoredEntry } from "@/lib/store/log/rows";
import { isSeenBy } from "@/lib/trace/entries";
import type { Item } from "./dialects";
import type { Watcher } from "./hub";
import type { Outlet } from "./outlet";

/** A client's last id, `undefined` for a fresh connection, or NaN if it was unreadable. */
export type Resume = number | undefined;

interface Subscriber {
  rootId: string;
  outlet: Outlet;
  /** The longest gap that is replayed. */
  replayEvents: number;
  spell(item: Item): string;
  onEnd(error: unknown): void;
}

/**
 * One client following one log. While it keeps up it gets commits from memory; whenever it is
 * behind, for whatever reason, it reads the log from its cursor.
 */
export class Subscription implements Watcher {
  cursor = 0;
  private reading = true;
  private behind = false;

  constructor(
    private readonly db: Db,
    private readonly to: Subscriber,
  ) {}

  start(resume: Resume): void {
    void this.read(() => this.open(resume));
  }

  deliver(rows: StoredEntry[]): void {
    const isNext = !this.reading && rows[0]?.seq === this.cursor + 1;
    const size = rows.reduce((sum, row) => sum + row.body.length, 0);
    if (isNext && this.to.outlet.hasRoom && size < LIMITS.clientBufferBytes / 4) this.send(rows);
    else this.wake();
  }

  wake(): void {
    this.behind = true;
    if (!this.reading) void this.read(async () => {});
  }

  private async read(first: () => Promise<void>): Promise<void> {
    this.reading = true;
    try {
      await first();
      while (this.behind) {
        this.behind = false;
        if (!(await this.catchUp(Number.POSITIVE_INFINITY))) await this.open(Number.NaN);
      }
      this.reading = false;
    } catch (error) {
      this.to.onEnd(error);
    }
  }

  /** The gap or `resync_required`, then the state and the pending approvals at that very position. */
  private async open(resume: Resume): Promise<void> {
    const { db } = this;
    const { rootId, outlet, replayEvents, spell } = this.to;
    const log = await this.retrying(() => readHead(db, rootId));
    const approvals = await this.retrying(() => entriesAt(db, rootId, log.digest.approvals));
    const resumes =
      resume !== undefined &&
      resume >= 0 &&
      (await this.retrying(() => canReplay(db, log, resume, replayEvents)));
    if (resumes) {
      this.cursor = resume;
      if (!(await this.catchUp(log.head))) return this.open(Number.NaN);
    }
    const event = (item: ServerEvent, id?: number): string =>
      spell({ data: JSON.stringify(item), isServerEvent: true, id });
    this.cursor = log.head;
    outlet.write(
      (resume === undefined || resumes ? "" : event({ type: "resync_required" })) +
        event({ type: "task_state", state: log.state }, resumes ? undefined : log.head) +
        approvals.map(({ body }) => spell({ data: body, isServerEvent: true })).join(""),
    );
  }

  /** Returns false if what comes next is no longer stored. */
  private async catchUp(through: number): Promise<boolean> {
    while (this.cursor < through) {
      await this.to.outlet.room();
      const page = await this.retrying(() => readAfter(this.db, this.to.rootId, this.cursor));
      if (!page) return false;
      const due = page.rows.filter(({ seq }) => seq <= through);
      this.send(due);
      if (due.length === 0 || this.cursor >= page.head) break;
    }
    return true;
  }

  private send(rows: StoredEntry[]): void {
    const { outlet, spell } = this.to;
    let text = "";
    for (const { seq: id, kind, body } of rows) {
      this.cursor = id;
      if (kind === "prompt")
        text += spell({ data: `{"type":"prompt","message":${body}}`, isServerEvent: true, id });
      else if (isSeenBy("stream", kind)) text += spell({ data: body, isServerEvent: kind === "event", id });
    }
    outlet.write(text);
  }

  private retrying<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.to.outlet.closed);
  }
}

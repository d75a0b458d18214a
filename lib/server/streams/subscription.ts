import { untilAvailable } from "@/db/until-available";
import type { ServerEvent } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import { canReplay, entriesAt, readAfter, readHead } from "@/lib/store/log/read";
import type { StoredEntry } from "@/lib/store/log/rows";
import { isSeenBy } from "@/lib/trace/entries";
import type { Services } from "../services";
import type { Watcher } from "./hub";
import type { Outlet } from "./outlet";

/** Spells one item for the wire. `data` is JSON. */
export type Framing = (data: string, isServerEvent: boolean, id?: number) => string;

/** A client's last id, `undefined` for a fresh connection, or NaN if it was unreadable. */
export type Resume = number | undefined;

/**
 * One client following one log. While it keeps up it gets commits from memory; whenever it is
 * behind, for whatever reason, it reads the log from its cursor.
 */
export class Subscription implements Watcher {
  cursor = 0;
  private reading = true;
  private behind = false;

  constructor(
    private readonly services: Services,
    private readonly rootId: string,
    private readonly outlet: Outlet,
    private readonly frame: Framing,
    private readonly onEnd: (error: unknown) => void,
  ) {}

  start(resume: Resume): void {
    void this.read(() => this.open(resume));
  }

  deliver(rows: StoredEntry[]): void {
    const isNext = !this.reading && rows[0]?.seq === this.cursor + 1;
    const size = rows.reduce((sum, row) => sum + row.body.length, 0);
    if (isNext && this.outlet.hasRoom && size < LIMITS.clientBufferBytes / 4) this.send(rows);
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
      this.onEnd(error);
    }
  }

  /** The gap or `resync_required`, then the state and the pending approvals at that very position. */
  private async open(resume: Resume): Promise<void> {
    const { db, config } = this.services;
    const log = await this.patiently(() => readHead(db, this.rootId));
    const approvals = await this.patiently(() => entriesAt(db, this.rootId, log.digest.approvals));
    const resumes =
      resume !== undefined &&
      resume >= 0 &&
      (await this.patiently(() => canReplay(db, log, resume, config.WEFT_REPLAY_EVENTS)));
    if (resumes) {
      this.cursor = resume;
      if (!(await this.catchUp(log.head))) return this.open(Number.NaN);
    }
    const event = (item: ServerEvent, id?: number): string => this.frame(JSON.stringify(item), true, id);
    this.cursor = log.head;
    this.outlet.write(
      (resume === undefined || resumes ? "" : event({ type: "resync_required" })) +
        event({ type: "task_state", state: log.state }, resumes ? undefined : log.head) +
        approvals.map(({ body }) => this.frame(body, true)).join(""),
    );
  }

  /** Returns false if what comes next is no longer stored. */
  private async catchUp(through: number): Promise<boolean> {
    while (this.cursor < through) {
      await this.outlet.room();
      const page = await this.patiently(() => readAfter(this.services.db, this.rootId, this.cursor));
      if (!page) return false;
      const due = page.rows.filter(({ seq }) => seq <= through);
      this.send(due);
      if (due.length === 0 || this.cursor >= page.head) break;
    }
    return true;
  }

  private send(rows: StoredEntry[]): void {
    let text = "";
    for (const { seq, kind, body } of rows) {
      this.cursor = seq;
      if (kind === "prompt") text += this.frame(`{"type":"prompt","message":${body}}`, true, seq);
      else if (isSeenBy("stream", kind)) text += this.frame(body, kind === "event", seq);
    }
    this.outlet.write(text);
  }

  private patiently<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable(work, this.outlet.closed);
  }
}

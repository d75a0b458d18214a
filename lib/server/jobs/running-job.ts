import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { KeyedLock } from "@/lib/common/keyed-lock";
import { repeat } from "@/lib/common/repeat";
import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { appendJobOutput, endJob, type JobKey, type JobOutcome, noteConnections } from "@/lib/store/jobs";
import type { NewJob } from "@/lib/tools/job-control";

export const STOPPED: JobOutcome = { code: "job_stopped", ending: "It was stopped." };
export const LOST: JobOutcome = { code: "job_lost", ending: "It was lost when the server restarted." };
const TOO_OLD: JobOutcome = {
  code: "timed_out",
  ending: `It was stopped after ${LIMITS.jobMs / 3_600_000} hours.`,
};

const STORE_EVERY_MS = 200;
const CONNECTIONS_EVERY_MS = 1000;
/** A job that prints without end is slowed to these rates, so that it can't take the server's or the database's time. */
const READ_BYTES_PER_MS = 4000;
const STORED_BYTES_PER_MS = 1000;

/** One job's process, from its start until its outcome is stored. */
export class RunningJob {
  /** Resolves to the id of the version whose model is told, and never rejects. */
  readonly ended: Promise<string | undefined>;
  private readonly stopper = new AbortController();
  private readonly exited = new AbortController();
  private readonly storing = new KeyedLock();
  private stoppedAs: JobOutcome | undefined;
  private unstored: Buffer[] = [];
  private unstoredBytes = 0;
  private written = 0;
  private isAtLineStart = true;
  private storedConnections = JSON.stringify({ ports: [], reached: [] });

  constructor(
    private readonly db: Db,
    readonly key: JobKey,
    private readonly job: NewJob,
    private readonly closed: AbortSignal,
  ) {
    // Storing fails for good only if the chat is gone or the server is closing.
    this.ended = this.follow().catch(() => undefined);
  }

  stop(outcome: JobOutcome): void {
    this.stoppedAs ??= outcome;
    this.stopper.abort();
  }

  connect(port: number): Promise<Socket> {
    return this.job.listeners.connect(port);
  }

  /** Stores its ports and its traffic, if they have changed. */
  storeConnections(): Promise<void> {
    return this.storing.hold("", async () => {
      const connections = {
        ports: await this.job.listeners.ports(),
        reached: this.job.passage?.traffic() ?? [],
      };
      if (JSON.stringify(connections) === this.storedConnections) return;
      await noteConnections(this.db, this.key, connections);
      this.storedConnections = JSON.stringify(connections);
    });
  }

  private async follow(): Promise<string> {
    const deadline = setTimeout(() => this.stop(TOO_OLD), LIMITS.jobMs).unref();
    const storing = this.keepStoring().catch(() => this.stop(LOST));
    void repeat({ everyMs: CONNECTIONS_EVERY_MS, until: this.exited.signal }, () => this.storeConnections());
    const own = await this.read().catch((error: unknown) => ({
      code: codeOf(error, "tool_failed"),
      ending: describeError(error),
    }));
    const outcome = this.stoppedAs ?? own;
    clearTimeout(deadline);
    this.keepProblems();
    this.exited.abort();
    await storing;
    await this.storeConnections().catch(() => {});
    return untilAvailable(() => endJob(this.db, this.key, outcome), this.closed);
  }

  private async read(): Promise<JobOutcome> {
    const output = this.job.run(this.stopper.signal);
    let next = await output.next();
    for (; !next.done; next = await output.next()) {
      const piece = Buffer.from(next.value);
      this.keep(piece);
      if (piece.length > READ_BYTES_PER_MS) await sleep(piece.length / READ_BYTES_PER_MS);
    }
    const { code = "job_done", note = "[exit code 0]" } = next.value ?? {};
    return { code, ending: `It ended: ${note.replace(/^\[|\]$/gm, "")}` };
  }

  /** The call that started the job is over, so its output is where the model learns of a refused host. */
  private keepProblems(): void {
    const lines = this.job.passage?.takeProblems() ?? [];
    if (lines.length > 0) this.keep(Buffer.from(`${this.isAtLineStart ? "" : "\n"}${lines.join("\n")}\n`));
  }

  private keep(piece: Buffer): void {
    if (piece.length > 0) this.isAtLineStart = piece.at(-1) === 0x0a;
    this.unstored.push(piece);
    this.written += piece.length;
    this.unstoredBytes += piece.length;
    while (this.unstoredBytes - (this.unstored[0]?.length ?? 0) >= LIMITS.jobOutputBytes)
      this.unstoredBytes -= this.unstored.shift()?.length ?? 0;
  }

  private async keepStoring(): Promise<void> {
    const { signal } = this.exited;
    for (let stored = 0; !signal.aborted || this.unstoredBytes > 0; ) {
      await sleep(STORE_EVERY_MS + stored / STORED_BYTES_PER_MS, undefined, { signal }).catch(() => {});
      this.keepProblems();
      const [data, through] = [Buffer.concat(this.unstored), this.written];
      this.unstored = [];
      this.unstoredBytes = 0;
      stored = data.length;
      if (stored > 0)
        await untilAvailable(() => appendJobOutput(this.db, this.key, data, through), this.closed);
    }
  }
}

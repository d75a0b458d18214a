import { setTimeout as sleep } from "node:timers/promises";
import type { Db } from "@/db/connection";
import { untilAvailable } from "@/db/until-available";
import { describeError } from "@/lib/common/text";
import { codeOf } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import { appendJobOutput, endJob, type JobKey, type JobOutcome } from "@/lib/store/jobs";
import type { JobRun } from "@/lib/tools/job-control";

export const STOPPED: JobOutcome = { code: "job_stopped", ending: "It was stopped." };
export const LOST: JobOutcome = { code: "job_lost", ending: "It was lost when the server restarted." };
const TOO_OLD: JobOutcome = {
  code: "timed_out",
  ending: `It was stopped after ${LIMITS.jobMs / 3_600_000} hours.`,
};

const STORE_EVERY_MS = 200;
/** A job that prints without end is slowed to these rates, so that it can't take the server's or the database's time. */
const READ_BYTES_PER_MS = 4000;
const STORED_BYTES_PER_MS = 1000;

/** One job's process, from its start until its outcome is stored. */
export class RunningJob {
  /** Resolves to the id of the version whose model is told, and never rejects. */
  readonly ended: Promise<string | undefined>;
  private readonly stopper = new AbortController();
  private readonly exited = new AbortController();
  private stoppedAs: JobOutcome | undefined;
  private unstored: Buffer[] = [];
  private unstoredBytes = 0;
  private written = 0;

  constructor(
    private readonly db: Db,
    readonly key: JobKey,
    run: JobRun,
    private readonly closed: AbortSignal,
  ) {
    // Storing fails for good only if the chat is gone or the server is closing.
    this.ended = this.follow(run).catch(() => undefined);
  }

  stop(outcome: JobOutcome): void {
    this.stoppedAs ??= outcome;
    this.stopper.abort();
  }

  private async follow(run: JobRun): Promise<string> {
    const deadline = setTimeout(() => this.stop(TOO_OLD), LIMITS.jobMs).unref();
    const storing = this.keepStoring().catch(() => this.stop(LOST));
    const own = await this.read(run).catch((error: unknown) => ({
      code: codeOf(error, "tool_failed"),
      ending: describeError(error),
    }));
    const outcome = this.stoppedAs ?? own;
    clearTimeout(deadline);
    this.exited.abort();
    await storing;
    return untilAvailable(() => endJob(this.db, this.key, outcome), this.closed);
  }

  private async read(run: JobRun): Promise<JobOutcome> {
    const output = run(this.stopper.signal);
    let next = await output.next();
    for (; !next.done; next = await output.next()) {
      const piece = Buffer.from(next.value);
      this.keep(piece);
      if (piece.length > READ_BYTES_PER_MS) await sleep(piece.length / READ_BYTES_PER_MS);
    }
    const { code = "job_done", note = "[exit code 0]" } = next.value ?? {};
    return { code, ending: `It ended: ${note.replace(/^\[|\]$/gm, "")}` };
  }

  private keep(piece: Buffer): void {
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
      const [data, through] = [Buffer.concat(this.unstored), this.written];
      this.unstored = [];
      this.unstoredBytes = 0;
      stored = data.length;
      if (stored > 0)
        await untilAvailable(() => appendJobOutput(this.db, this.key, data, through), this.closed);
    }
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import type { Db } from "@/db/connection";
import { CodedError } from "@/lib/engine/coded-error";
import { listJobs, markRead, readJobOutput, readOutcome } from "@/lib/store/jobs";
import type { JobControl } from "@/lib/tools/job-control";
import type { Jobs } from "./jobs";

const POLL_MS = 150;

interface Task {
  rootId: string;
  taskId(): string;
  /** The people whose limits hold for a job that the task starts now. */
  userIds(): string[];
  memberId(): string | undefined;
  /** Lets the task learn of a job's end before an output reports it. */
  afterEnd(): Promise<void>;
}

/** A chat's jobs, as one task's tools reach them. */
export function jobControl(
  db: Db,
  jobs: Jobs,
  { rootId, taskId, userIds, memberId, afterEnd }: Task,
): JobControl {
  async function keyOf(id: string): Promise<{ root_id: string; id: string }> {
    const known = (await listJobs(db, rootId)).map((job) => job.id);
    if (known.includes(id)) return { root_id: rootId, id };
    const hint = known.length > 0 ? `Its jobs are: ${known.join(", ")}.` : "It has none.";
    throw new CodedError("not_found", `This chat has no job ${JSON.stringify(id)}. ${hint}`);
  }
  return {
    start: (cmd, run) =>
      jobs.launch(rootId, { task_id: taskId(), user_ids: userIds(), memberId: memberId() }, cmd, run),
    stop: async (id) => jobs.stop(await keyOf(id)),
    async read(id, { ms, until }, signal) {
      const key = await keyOf(id);
      const deadline = Date.now() + ms;
      let news = await readJobOutput(db, key);
      while (news.job.state === "running" && !(until === "output" && news.output) && Date.now() < deadline) {
        await sleep(POLL_MS, undefined, { signal });
        news = await readJobOutput(db, key);
      }
      await markRead(db, key, news.next);
      if (news.job.state === "running") return news;
      await afterEnd();
      return { ...news, code: (await readOutcome(db, key))?.code };
    },
  };
}

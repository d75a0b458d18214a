import { setTimeout as sleep } from "node:timers/promises";
import type { Db } from "@/db/connection";
import { CodedError } from "@/lib/engine/coded-error";
import {
  findJob,
  type JobKey,
  type JobScope,
  listJobs,
  markRead,
  readJobOutput,
  readOutcome,
  runningJobs,
} from "@/lib/store/jobs";
import type { JobControl } from "@/lib/tools/job-control";
import type { Jobs } from "./jobs";

const POLL_MS = 150;

interface Task {
  session: { id: string; chat_id: string; user_id: string };
  taskId: string;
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
  { session, taskId, userIds, memberId, afterEnd }: Task,
): JobControl {
  const scope = (): JobScope =>
    userIds().every((id) => id === session.user_id) ? { chatId: session.chat_id } : { rootId: session.id };
  async function keyOf(id: string): Promise<JobKey> {
    const key = await findJob(db, scope(), id);
    if (key) return key;
    const known = (await listJobs(db, scope())).map((job) => job.id);
    const hint = known.length > 0 ? `Its jobs are: ${known.join(", ")}.` : "It has none.";
    throw new CodedError("not_found", `This chat has no job ${JSON.stringify(id)}. ${hint}`);
  }
  return {
    start: (job) =>
      jobs.launch(
        session.id,
        { task_id: taskId, scope: scope(), user_ids: userIds(), memberId: memberId() },
        job,
      ),
    running: async () =>
      (await runningJobs(db, { chatId: session.chat_id })).map(({ id, command }) => ({
        id,
        hosts: [],
        writes: true,
        ...command,
      })),
    stop: async (id) => jobs.stop(await keyOf(id)),
    async read(id, { ms, until }, signal) {
      const key = await keyOf(id);
      const deadline = Date.now() + ms;
      let news = await readJobOutput(db, key);
      while (news.job.state === "running" && !until?.(news.output) && Date.now() < deadline) {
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

import type { ReactNode } from "react";
import { useJobs } from "./use-jobs";

/** A call's output says that its job was running then. This says how it is now. */
export function JobState({ jobId }: { jobId: string }): ReactNode {
  const job = useJobs().data?.jobs.find(({ id }) => id === jobId);
  return job ? (job.ending ?? `The job ${jobId} is running.`) : `Job ${jobId}`;
}

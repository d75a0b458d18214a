import type { ReactNode } from "react";
import type { CallPart } from "@/lib/view/types";
import { usePolling } from "../../ui/use-polling";
import { CONNECTIONS_EVERY_MS, Connections } from "../jobs/connections";
import { useJobs } from "../jobs/use-jobs";

const BELOW_LINE = "pr-2 pb-1.5 pl-7.5";

export function CallConnections({ call: { jobId, reached } }: { call: CallPart }): ReactNode {
  return jobId ? (
    <OfJob jobId={jobId} reached={reached} />
  ) : (
    <Connections reached={reached} className={BELOW_LINE} />
  );
}

/** A job goes on after its call, so its own record is newer. */
function OfJob({ jobId, reached }: Pick<CallPart, "jobId" | "reached">): ReactNode {
  const { data, reload } = useJobs();
  const job = data?.jobs.find(({ id }) => id === jobId);
  usePolling(job?.state === "running" && CONNECTIONS_EVERY_MS, reload);
  return <Connections {...(job ?? { reached })} className={BELOW_LINE} />;
}

import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "@/lib/client/api";
import type { JobInfo } from "@/lib/protocol/resources";
import { terminalText } from "@/lib/view/text";
import { withAppLinks } from "../../markdown/app-links";
import { CODE, Revealed } from "../../tools/revealed";
import { Button } from "../../ui/button";
import { Elapsed } from "../../ui/elapsed";
import { Empty, ErrorText, Loading, Scrollable } from "../../ui/states";
import { useAction } from "../../ui/use-action";
import { usePolling } from "../../ui/use-polling";
import { useChat, useChatState } from "../chat-context";
import { useMayWork } from "../use-access";
import { CONNECTIONS_EVERY_MS, Connections } from "./connections";
import { useJobOutput } from "./use-job-output";
import { useJobs } from "./use-jobs";

export function JobsTab(): ReactNode {
  const { id } = useChat();
  const { data, error, reload } = useJobs(useChatState(({ view }) => view.lastOutputId));
  usePolling(!!data?.jobs.some(({ state }) => state === "running") && CONNECTIONS_EVERY_MS, reload);
  if (error) return <ErrorText>{error}</ErrorText>;
  if (!data) return <Loading what="the jobs" />;
  if (data.jobs.length === 0)
    return (
      <Empty
        title="No jobs"
        text="Commands that the agent leaves running, such as a dev server, show here."
      />
    );
  return (
    <ul aria-label="Jobs" className="space-y-3">
      {data.jobs.toReversed().map((job, index) => (
        <Job key={job.id} sessionId={id} job={job} isNewest={index === 0} onStopped={reload} />
      ))}
    </ul>
  );
}

function Job({
  sessionId,
  job,
  isNewest = false,
  onStopped,
}: {
  sessionId: string;
  job: JobInfo;
  isNewest?: boolean;
  onStopped(): void;
}): ReactNode {
  const mayWork = useMayWork();
  const isRunning = job.state === "running";
  const [open, setOpen] = useState(isRunning || isNewest);
  const { run, busy, error } = useAction();
  const stop = (): Promise<void> =>
    run(() =>
      api("DELETE", "/api/sessions/{id}/jobs/{job_id}", { id: sessionId, job_id: job.id }).then(onStopped),
    );
  return (
    <li className="rounded-xl border bg-panel">
      <div className="flex items-center gap-2 p-2">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => setOpen(!open)}
          className="flex min-w-0 flex-1 items-center gap-2 rounded-lg text-left touch:min-h-11"
        >
          <ChevronRight size={14} className={`shrink-0 text-muted ${open ? "rotate-90" : ""}`} />
          <span className="min-w-0">
            <span title={job.cmd} className={`line-clamp-2 ${CODE}`}>
              <Revealed text={job.cmd} />
            </span>
            <span className="text-muted text-xs">
              {job.id} ·{" "}
              {job.ending ?? (
                <>
                  Running for <Elapsed since={job.started_at} />
                </>
              )}
            </span>
          </span>
        </button>
        {isRunning && mayWork && (
          <Button disabled={busy} onClick={stop}>
            Stop job
          </Button>
        )}
      </div>
      <Connections {...job} className="px-7.5 pb-2" />
      <ErrorText>{error}</ErrorText>
      {open && <Output sessionId={sessionId} jobId={job.id} />}
    </li>
  );
}

function Output({ sessionId, jobId }: { sessionId: string; jobId: string }): ReactNode {
  const output = useJobOutput(sessionId, jobId);
  return (
    <Scrollable label="Output" className="flex max-h-80 flex-col-reverse border-t p-3">
      <div>
        {output?.isCut && <p className="pb-1 text-muted text-xs">Earlier output is left out.</p>}
        {output && !output.text && <p className="text-muted text-xs">No output.</p>}
        <pre className={CODE}>{withAppLinks(terminalText(output?.text ?? ""))}</pre>
      </div>
    </Scrollable>
  );
}

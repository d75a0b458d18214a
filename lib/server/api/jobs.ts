import { z } from "zod";
import { label } from "@/lib/protocol/requests";
import { jobInfo, jobOutput } from "@/lib/protocol/resources";
import { jobScopeOf } from "../jobs/scope";
import { session, wholeNumber } from "./fields";
import { operation } from "./operation";

const job = { ...session, job_id: label };

export const listJobs = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/jobs",
    access: "viewers",
    summary: "List a chat's background commands, oldest first",
    params: session,
    reply: z.object({ jobs: z.array(jobInfo) }),
  },
  async ({ chat }, { jobs }) => ({ jobs: await jobs.list(jobScopeOf(chat)) }),
);

export const getJob = operation(
  {
    method: "GET",
    path: "/api/sessions/{id}/jobs/{job_id}",
    access: "viewers",
    summary: "Read a background command's output",
    params: job,
    query: { after: wholeNumber(0, Number.MAX_SAFE_INTEGER).default(0) },
    reply: jobOutput,
  },
  async ({ chat, params, query }, { jobs }) =>
    jobs.output(await jobs.find(jobScopeOf(chat), params.job_id), query.after),
);

export const stopJob = operation(
  {
    method: "DELETE",
    path: "/api/sessions/{id}/jobs/{job_id}",
    access: "workers",
    summary: "End a background command and all that it started",
    params: job,
    status: 204,
  },
  async ({ chat, params }, { jobs }) => jobs.stop(await jobs.find(jobScopeOf(chat), params.job_id)),
);

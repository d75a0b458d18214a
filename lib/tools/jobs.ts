import { z } from "zod";
import { formatCount } from "@/lib/common/text";
import type { Code } from "@/lib/protocol/codes";
import type { JobOutput } from "@/lib/protocol/resources";
import type { NewJob } from "./job-control";
import { compilePattern, withinTime } from "./text/patterns";
import { defineTool, type ToolContext, type ToolRun } from "./tool";

/** Long enough for a server to say that it listens, or that it can't. */
const FIRST_WAIT_MS = 1500;
const LONGEST_WAIT_MS = 10 * 60_000;

const NO_AMPERSAND =
  "[With & at its end the shell exits at once, which ends the command too. Call it again without the &.]";

const job_id = z.string().min(1).max(200);

export async function* startJob(job: NewJob, { chat: { jobs }, signal }: ToolContext): ToolRun {
  const id = await jobs.start(job);
  try {
    const news = await jobs.read(id, { ms: FIRST_WAIT_MS }, signal);
    const result = yield* report(news);
    const isCutShort = news.code === "job_done" && /[^&]&\s*$/.test(job.cmd);
    if (isCutShort)
      return {
        ...result,
        status: "failed",
        code: "invalid_arguments",
        note: `${result?.note}\n${NO_AMPERSAND}`,
      };
    const hasFailed = news.code !== undefined && news.code !== "job_done";
    return { ...result, status: hasFailed ? "failed" : "completed", ...(hasFailed && { code: news.code }) };
  } finally {
    // The model never learns the id of a job whose call was stopped.
    if (signal.aborted) await jobs.stop(id);
  }
}

export const jobOutput = defineTool({
  name: "job_output",
  description: "Gives a background job's new output.",
  schema: z.object({
    job_id,
    until: z
      .string()
      .max(1000)
      .optional()
      .describe('Wait for "end", or for a regular expression in the new output'),
    wait_ms: z.int().min(0).max(LONGEST_WAIT_MS).optional().describe("The longest wait"),
  }),
  effect: () => ({}),
  timeoutMs: () => LONGEST_WAIT_MS + 60_000,
  async *run({ job_id, until, wait_ms = until ? LONGEST_WAIT_MS : 0 }, { chat, signal }): ToolRun {
    const pattern = until && until !== "end" ? compilePattern(until, "m") : undefined;
    const isThere = (output: string): boolean =>
      pattern ? withinTime(() => pattern.test(output)) : !until && output !== "";
    const news = await chat.jobs.read(job_id, { ms: wait_ms, until: isThere }, signal);
    const result = yield* report(news);
    const gaveUp = until && news.job.state === "running" && !isThere(news.output);
    return gaveUp && result
      ? { ...result, note: `[Waited ${wait_ms / 1000} s in vain.]\n${result.note}` }
      : result;
  },
});

export const stopJob = defineTool({
  name: "stop_job",
  description: "Ends a background job.",
  schema: z.object({ job_id }),
  effect: () => ({ writes: "jobs" }),
  async *run({ job_id }, { chat, signal }): ToolRun {
    await chat.jobs.stop(job_id);
    return yield* report(await chat.jobs.read(job_id, { ms: 0 }, signal));
  },
});

async function* report({
  job: { id, state, ending },
  output,
  skipped,
}: JobOutput & { code?: Code }): ToolRun {
  if (skipped > 0) yield `[${formatCount(skipped)} earlier bytes are no longer kept.]\n`;
  yield output;
  const note = state === "running" ? `[The job ${id} is running.]` : `[The job ${id} is over. ${ending}]`;
  return { status: "completed", note, job: { id, state } };
}

import type { ToolResult } from "@/lib/engine/ports";
import type { Code } from "@/lib/protocol/codes";
import type { JobOutput } from "@/lib/protocol/resources";

/** Runs a job's command until it exits or the signal aborts. */
export type JobRun = (signal: AbortSignal) => AsyncGenerator<string, ToolResult | undefined>;

/** A chat's background commands. */
export interface JobControl {
  /** Returns the job's id. */
  start(cmd: string, run: JobRun): Promise<string>;
  /** What the model hasn't read yet. It waits up to `ms`, and never past the job's end, which has a `code`. */
  read(
    id: string,
    wait: { ms: number; until: "output" | "end" },
    signal: AbortSignal,
  ): Promise<JobOutput & { code?: Code }>;
  stop(id: string): Promise<void>;
}

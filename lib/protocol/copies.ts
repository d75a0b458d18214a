import { z } from "zod";
import { changeList, gap } from "./changes";

const string = z.string();
const strings = z.array(string);

export const transferAction = z.enum(["apply", "unapply", "update"]);

export const copyInfo = z
  .object({
    path: string.describe("Where it lies on the server, once it is made"),
    state: z
      .enum(["none", "copying", "ready", "dropped"])
      .describe("`none`: the next call that can write makes it. `dropped`: it comes back with all its work."),
    bytes: z.int(),
    copied_bytes: z.int().describe("While it is `copying`: how far that has got"),
    unapplied_files: z.int(),
    own_commits: z.int().describe("Commits and stashes that the project lacks"),
  })
  .meta({ id: "Copy", description: "As of the last look, which follows each task" });

export const copyStatus = z.object({
  copy: copyInfo,
  behind_files: z.int().describe("In how many files the project has moved on"),
  apply_ids: strings.describe("The Applies that can be taken back, oldest first"),
});

export const copyList = z.object({
  copies: z
    .array(copyInfo.extend({ session_id: string, title: string, project: string }))
    .describe("One's own, largest first"),
  used_bytes: z.int().describe("Everyone's"),
  cap_bytes: z.int(),
});

export const transferred = z.object({
  apply_id: string.nullable().describe("Null for an Update or a dry run, and if there was nothing to write"),
  ...changeList,
  lock_files: strings.describe("Those of the changes that call for an install"),
  unresolved: strings.describe("In a dry run: the files in which an Update's clash remains"),
  not_covered: z.array(gap).describe("What stays behind, or stands in the way"),
  has_stash: z
    .literal(true)
    .optional()
    .describe("In an Apply's dry run: the agent has stashed changes, which count as removed"),
});

export const bisection = z
  .object({
    cmd: string,
    state: z.enum(["running", "ended"]),
    started_at: string,
    runs: z.int().describe("How many have ended"),
    steps: z.int(),
    verdict: z.enum(["found", "failed_from_start", "passes_now", "stopped", "error"]).nullable(),
    message: string.nullable().describe("The verdict, for people"),
    tool_call_id: string.nullable().describe("The call after which the command first failed"),
    task_id: string.nullable(),
    prompt: string.nullable().describe("The start of that task's prompt"),
    call: z.object({ name: string, arguments: string }).nullable(),
    output: string.nullable().describe("The end of the command's output where it first failed"),
  })
  .meta({ id: "Bisection" });

export type TransferAction = z.infer<typeof transferAction>;
export type CopyInfo = z.infer<typeof copyInfo>;
export type CopyStatus = z.infer<typeof copyStatus>;
export type CopyList = z.infer<typeof copyList>;
export type Transferred = z.infer<typeof transferred>;
export type Bisection = z.infer<typeof bisection>;

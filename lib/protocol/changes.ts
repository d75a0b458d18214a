import { z } from "zod";

const string = z.string();

export const fileChange = z.object({
  path: string.describe(
    "Relative to the workspace. A byte of a name that isn't UTF-8 is U+DC00 plus that byte.",
  ),
  status: z.enum(["added", "modified", "deleted"]),
  type: z.enum(["file", "link", "folder"]).describe("A folder is listed only if nothing in it is"),
  lines_added: z.int(),
  lines_removed: z.int(),
});

const reviewedChange = fileChange
  .extend({
    conflict: z.boolean().describe("Someone else's change to it clashes with this one"),
    merged: z.literal(true).optional().describe("Someone else has changed it too, and that is kept"),
    undone: z.literal(true).optional(),
    version: string.optional().describe("Changes whenever its diff does"),
    first_task_id: string.optional().describe("In a review: the first task whose change to it stands"),
    undo_id: string.optional().describe("In a review: the newest undo that took some of it back"),
    renamed_from: string.optional().describe("In a review: the deleted file that this added one was"),
    since_rename: fileChange
      .pick({ lines_added: true, lines_removed: true })
      .optional()
      .describe("Counted against that file"),
    clash: string
      .optional()
      .describe("For a dry run's first conflicts: the diff from what is there to what `force` would write"),
  })
  .meta({ id: "Change" });

const gapCode = z.enum([
  "git",
  "rebuilt",
  "too_large",
  "unreadable",
  "special",
  "private",
  "no_room",
  "workspace_too_large",
  "home_folder",
  "expired",
  "only_copy",
  "in_use",
]);
export const gap = z
  .object({
    path: string,
    code: gapCode,
    reason: string,
    changed: z.literal(true).optional().describe("A call changed it, or may have, and that can't be undone"),
  })
  .meta({ id: "NotCovered" });

export const changeList = {
  changes: z.array(reviewedChange),
  total: z.int().describe("How many there are, which is more than are listed past 5,000"),
};

export const review = z.object({
  ...changeList,
  not_covered: z.array(gap),
  first_task_id: string.optional().describe("The task to undo from, to take back all that is listed"),
  undo_id: string.optional().describe("The newest undo that took back some of them, and can be redone"),
});

export const reversed = z.object({
  undo_id: string.nullable().describe("Null for a dry run, and if there was nothing to undo"),
  not_covered: z.array(gap).describe("What those tasks changed and the undo can't put back"),
  unfinished: z
    .literal(true)
    .optional()
    .describe("In a dry run: a call is running, whose changes aren't listed yet"),
  ...changeList,
});

export const fileDiff = z.object({
  diff: string,
  truncated: z.boolean(),
  before: string.optional().describe("With `whole`: the earlier text, from which more context can be shown"),
  version: string.optional().describe("With `whole`, if a hunk of it can be undone"),
});

const lineCount = z.int().min(0);

export const hunk = z
  .strictObject({ old_start: lineCount, old_lines: lineCount, new_start: lineCount, new_lines: lineCount })
  .describe("As in its `@@` line");

export const coverage = z.object({
  not_covered: z.array(gap).describe("Empty, unless commands get no checkpoints in this folder"),
  why_no_copy: string.optional().describe("Why a chat can't have a copy of it"),
});

export type FileChange = z.infer<typeof fileChange>;
export type ReviewedChange = z.infer<typeof reviewedChange>;
export type GapCode = z.infer<typeof gapCode>;
export type Gap = z.infer<typeof gap>;
export type Review = z.infer<typeof review>;
export type Reversed = z.infer<typeof reversed>;
export type FileDiff = z.infer<typeof fileDiff>;
export type Hunk = z.infer<typeof hunk>;
export type Coverage = z.infer<typeof coverage>;

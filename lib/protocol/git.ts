import { z } from "zod";
import { LIMITS } from "./limits";
import { path } from "./requests";

const string = z.string();

const gitFile = z.object({
  path: string.describe("Relative to the workspace"),
  status: z.enum(["added", "modified", "deleted", "untracked", "conflicted"]),
});

export const gitStatus = z.object({
  branch: string.nullable().describe("Or the start of a detached commit's id. Null outside a repository."),
  files: z.array(gitFile),
  total: z.int().describe("How many there are, which is more than are listed past 2,000"),
});

export const chosenFiles = z.strictObject({
  paths: z
    .array(path.min(1).overwrite((given) => given.replace(/^(\.\/)+|\/+$/g, "")))
    .min(1)
    .max(LIMITS.committedPaths)
    .describe("Files, or folders with all that changed in them"),
  project: z.boolean().optional().describe("In the project itself, rather than in the chat's copy"),
});

export const newCommit = chosenFiles.extend({
  message: string
    .max(20_000)
    .refine((message) => message.trim(), "must not be blank")
    .refine((message) => !message.includes("\0"), "can't contain a NUL character"),
});

export type GitFile = z.infer<typeof gitFile>;
export type GitStatus = z.infer<typeof gitStatus>;
export type ChosenFiles = z.infer<typeof chosenFiles>;
export type NewCommit = z.infer<typeof newCommit>;

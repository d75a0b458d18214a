import { z } from "zod";
import { hunk } from "./changes";
import { LIMITS } from "./limits";
import { label, path } from "./requests";

const string = z.string();

const fileEntry = z.object({ name: string, type: z.enum(["file", "folder"]), size: z.int() });
export const fileListing = z.object({ entries: z.array(fileEntry), truncated: z.boolean() });

export const filePreview = z.union([
  z.object({ type: z.enum(["image", "binary"]) }),
  z.object({
    type: z.literal("text"),
    text: string,
    truncated: z.boolean(),
    hash: string.optional().describe("The SHA-256 of its bytes, unless it is truncated"),
  }),
]);

export const documentPart = z.object({
  text: string.describe("Markdown, as the model reads it"),
  pictures: z
    .array(z.object({ number: z.int(), url: string }))
    .describe("Those that the text names as `[Picture 1]`, as data addresses"),
  next: z.int().nullable().describe("The `offset` of the next part"),
});
export type DocumentPart = z.infer<typeof documentPart>;

export const fileStamps = z.object({
  own: string.describe("Changes when the file does"),
  around: string.describe("Changes when a picture, style, script or page in or below its folder does"),
});

export const fileEdit = z.strictObject({
  path: path.min(1),
  content: string.max(LIMITS.editedFileBytes),
  hash: string.regex(/^[\da-f]{64}$/i, "must be a SHA-256 in hex").describe("Of the bytes that were read"),
});

export const hunkUndo = z.strictObject({
  path: path.min(1),
  from: path.optional().describe("The file that it was renamed from"),
  task_id: label.optional().describe("The task whose diff it is. Without one, the whole chat's."),
  version: label.describe("That diff's"),
  hunk,
});

export const edited = z.object({
  edit_id: string.nullable().describe("Undo takes it as `tool_call_id`. Null if the file had that content."),
  task_id: string.nullable().describe("The task among whose changes it counts"),
  hash: string.describe("The SHA-256 of the file's bytes now"),
});

export type FileEdit = z.infer<typeof fileEdit>;
export type HunkUndo = z.infer<typeof hunkUndo>;
export type Edited = z.infer<typeof edited>;
export type FileEntry = z.infer<typeof fileEntry>;
export type FilePreview = z.infer<typeof filePreview>;

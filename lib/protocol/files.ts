import { z } from "zod";

const string = z.string();

const fileEntry = z.object({ name: string, type: z.enum(["file", "folder"]), size: z.int() });
export const fileListing = z.object({ entries: z.array(fileEntry), truncated: z.boolean() });

export const filePreview = z.union([
  z.object({ type: z.enum(["image", "binary"]) }),
  z.object({ type: z.literal("text"), text: string, truncated: z.boolean() }),
]);

export type FileEntry = z.infer<typeof fileEntry>;
export type FilePreview = z.infer<typeof filePreview>;

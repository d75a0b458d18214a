import { z } from "zod";
import { applyChange, previewChange } from "./files/change";
import { encodingNote } from "./text/encoding";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

export const editFile = defineTool({
  name: "edit_file",
  description: "Replaces text in a file in the workspace. The file keeps its encoding and line endings.",
  schema: z.object({
    file_path: filePath,
    old_string: z
      .string()
      .min(1, "must not be empty: to create a file, use write_file")
      .describe("The exact text to replace, with enough around it to be unique"),
    new_string: z.string(),
    replace_all: z.boolean().optional().describe("Replace every occurrence"),
    encoding: fileEncoding,
  }),
  effect: ({ file_path = "" }) => ({ writes: { file: file_path } }),
  preview: (edit, context) => previewChange({ type: "edit", ...edit }, context),
  async *run(edit, context): ToolRun {
    const { encoding } = await applyChange({ type: "edit", ...edit }, context);
    yield `Edited ${edit.file_path}.`;
    return { status: "completed", note: encodingNote(encoding) };
  },
});

import { z } from "zod";
import { formatCount } from "@/lib/common/text";
import { applyChange, previewChange } from "./files/change";
import { encodingNote } from "./text/encoding";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

export const writeFile = defineTool({
  name: "write_file",
  description:
    "Creates a file in the workspace, or replaces one that you have read whole, which keeps its encoding and line endings. To change part of a file, use edit_file.",
  schema: z.object({ file_path: filePath, content: z.string(), encoding: fileEncoding }),
  effect: ({ file_path = "" }) => ({ writes: { file: file_path } }),
  preview: (write, context) => previewChange({ type: "write", ...write }, context),
  async *run(write, context): ToolRun {
    const { bytes, encoding, convertsFrom, unchanged } = await applyChange(
      { type: "write", ...write },
      context,
    );
    yield `Wrote ${formatCount(bytes.length)} bytes to ${write.file_path}${unchanged ? ", which held exactly this already" : ""}.`;
    return {
      status: "completed",
      note: convertsFrom ? `[Converted from ${convertsFrom} to ${encoding}]` : encodingNote(encoding),
    };
  },
});

import { z } from "zod";
import { formatCount } from "@/lib/protocol/text";
import { applyChange, previewChange } from "./files/change";
import { defineTool, filePath, type ToolRun } from "./tool";

export const writeFile = defineTool({
  name: "write_file",
  description:
    "Creates a file in the workspace, or replaces one whole, as UTF-8. To change part of a file, use edit_file.",
  schema: z.object({ file_path: filePath, content: z.string() }),
  traits: ["files"],
  preview: ({ file_path, content }, context) => previewChange(file_path, () => Buffer.from(content), context),
  async *run({ file_path, content }, context): ToolRun {
    await applyChange(file_path, () => Buffer.from(content), context);
    yield `Wrote ${formatCount(Buffer.byteLength(content))} bytes to ${file_path}.`;
    return undefined;
  },
});

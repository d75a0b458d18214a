import { z } from "zod";
import { noSuchFile, readBytes } from "./files/read";
import { runTextJob } from "./text/run-job";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

const DEFAULT_LINES = 2000;

export const readFile = defineTool({
  name: "read_file",
  description:
    "Reads a text file in the workspace. A long file comes in pages, each of which says where the next starts.",
  schema: z.object({
    file_path: filePath,
    offset: z.int().min(0).optional().describe("The first line to read, counted from 1"),
    limit: z.int().min(1).optional().describe(`The most lines to read; ${DEFAULT_LINES} by default`),
    encoding: fileEncoding,
  }),
  traits: ["read_only", "files"],
  async *run({ file_path, offset, limit = DEFAULT_LINES, encoding }, { workspace, files, signal }): ToolRun {
    const content = await readBytes(workspace, file_path);
    if (!content) throw await noSuchFile(workspace, file_path);
    const first = offset || 1;
    // Even if the file turns out to be binary: a refused write must not lead to the same refusal again.
    await files?.noteRead(await workspace.resolve(file_path), content.bytes, {
      isExcerpt: first > 1 || limit < DEFAULT_LINES,
    });
    const { text, note } = await runTextJob(
      "page",
      content.bytes,
      { file_path, first, limit, encoding },
      signal,
    );
    yield text;
    return { status: "completed", note };
  },
});

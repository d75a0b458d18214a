import { z } from "zod";
import { LIMITS } from "@/lib/protocol/limits";
import { encodingNote } from "./files/encoding";
import { noSuchFile, readBytes, requireText, withLineFeeds } from "./files/read";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

const DEFAULT_LINES = 2000;
const PAGE_CHARS = LIMITS.toolOutputChars - 1000;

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
  async *run({ file_path, offset, limit, encoding: given }, { workspace, files }): ToolRun {
    const content = await readBytes(workspace, file_path);
    if (!content) throw await noSuchFile(workspace, file_path);
    // Even if the file turns out to be binary: a refused write must not lead to the same refusal again.
    files?.noteRead(await workspace.resolve(file_path), content.bytes, {
      isExcerpt: (offset ?? 0) > 1 || (limit ?? DEFAULT_LINES) < DEFAULT_LINES,
    });
    const { text, encoding } = requireText(file_path, content, given);
    const lines = withLineFeeds(text).split(/(?<=\n)/);
    const first = offset || 1;
    if (first > lines.length)
      throw new Error(`${file_path} has only ${lines.length} lines. Give an offset up to that.`);

    let page = "";
    let last = first - 1;
    for (const line of lines.slice(last, last + (limit ?? DEFAULT_LINES))) {
      if (page && page.length + line.length > PAGE_CHARS) break;
      page += line;
      last++;
    }
    yield page;
    const notes = [
      encodingNote(encoding),
      page.length > LIMITS.toolOutputChars
        ? `[Line ${last} of ${lines.length} is too long to show whole. Use search_files or exec_command for its middle.]`
        : last < lines.length &&
          `[Lines ${first} to ${last} of ${lines.length}. Go on with offset ${last + 1}.]`,
    ];
    return { status: "completed", note: notes.filter(Boolean).join("\n") };
  },
});

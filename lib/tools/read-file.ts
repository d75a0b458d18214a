import { basename } from "node:path";
import { z } from "zod";
import { errorCode } from "@/lib/common/text";
import { documentTypeOf, readDocument } from "./documents/read-document";
import { showDocument } from "./documents/show-document";
import { noSuchFile, readBytes } from "./files/read";
import type { Lines } from "./files/seen";
import { readTemporary } from "./files/temporary";
import { isPicture, showPicture } from "./show-image";
import { runTextRoutine } from "./text/run-routine";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

const DEFAULT_LINES = 2000;
const AS_JSON = '[To edit the notebook, read its JSON with encoding "utf-8".]';

export const readFile = defineTool({
  name: "read_file",
  description:
    "Reads text with line numbers, a picture, a PDF, a notebook, or a Word, Excel or PowerPoint file. A long file comes in parts.",
  schema: z.object({
    file_path: filePath,
    offset: z.int().min(0).optional().describe("The first line, page or piece, from 1"),
    limit: z.int().min(1).optional().describe("The most lines or pages"),
    encoding: fileEncoding,
  }),
  effect: ({ file_path = "" }) => ({ reads: { file: file_path } }),
  async *run({ file_path, offset, limit, encoding }, context): ToolRun {
    const { workspace, files, signal } = context;
    const temporary = await readTemporary(file_path, context);
    const content = temporary ?? (await readBytes(workspace, file_path));
    if (!content) throw await noSuchFile(workspace, file_path);
    const { bytes } = content;
    const noteRead = async (lines?: Lines): Promise<void> =>
      temporary ? undefined : files?.noteRead(await workspace.resolve(file_path), bytes, lines);

    const request = { file_path, first: offset || 1, limit: limit ?? DEFAULT_LINES, encoding };
    if (!encoding && isPicture(bytes)) {
      await noteRead();
      return yield* showPicture(basename(file_path), bytes, { first: request.first, limit }, context);
    }
    const type = documentTypeOf(encoding ? "" : file_path, bytes);
    if (type) {
      // A notebook is text too, and its rendering is too little to rewrite it from.
      if (type !== "notebook") await noteRead();
      const page = await readDocument(bytes, { type, ...request }, signal);
      return yield* showDocument(
        type === "notebook" ? { ...page, note: `${page.note}\n${AS_JSON}`.trim() } : page,
        context,
      );
    }
    const { text, note, lines } = await runTextRoutine(
      "page",
      bytes,
      { ...request, isNumbered: true },
      signal,
    ).catch(async (error: unknown) => {
      // There is no more to see of it, so a write that was refused must not be refused again.
      if (errorCode(error) === "binary_file") await noteRead();
      throw error;
    });
    await noteRead(lines);
    yield text;
    return { status: "completed", note };
  },
});

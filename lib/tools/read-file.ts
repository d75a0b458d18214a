import { basename } from "node:path";
import { z } from "zod";
import { errorCode } from "@/lib/common/text";
import { isPdf, readDocument } from "./documents/read-document";
import { noSuchFile, readBytes } from "./files/read";
import type { Lines } from "./files/seen";
import { readTemporary } from "./files/temporary";
import { showImage, storeIfImage } from "./show-image";
import { runTextRoutine } from "./text/run-routine";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

const DEFAULT_LINES = 2000;

export const readFile = defineTool({
  name: "read_file",
  description:
    "Reads a text file, a PDF or a picture. A long file comes in parts, each of which says where the next starts.",
  schema: z.object({
    file_path: filePath,
    offset: z.int().min(0).optional().describe("The first line or PDF page, from 1"),
    limit: z.int().min(1).optional().describe("The most lines or pages"),
    encoding: fileEncoding,
  }),
  effect: ({ file_path = "" }) => ({ reads: { file: file_path } }),
  async *run({ file_path, offset, limit = DEFAULT_LINES, encoding }, context): ToolRun {
    const { workspace, files, signal } = context;
    const temporary = await readTemporary(file_path, context);
    const content = temporary ?? (await readBytes(workspace, file_path));
    if (!content) throw await noSuchFile(workspace, file_path);
    const { bytes } = content;
    const noteRead = async (lines?: Lines): Promise<void> =>
      temporary ? undefined : files?.noteRead(await workspace.resolve(file_path), bytes, lines);

    const image = encoding ? undefined : await storeIfImage(basename(file_path), bytes, context);
    const request = { file_path, first: offset || 1, limit, encoding };
    const isDocument = isPdf(bytes) || (/\.pdf$/i.test(file_path) && !encoding);
    if (image || isDocument) await noteRead();
    if (image) return yield* showImage(image);
    const { text, note, lines } = isDocument
      ? await readDocument(bytes, { type: "pdf", ...request }, signal)
      : await runTextRoutine("page", bytes, request, signal).catch(async (error: unknown) => {
          // There is no more to see of it, so a write that was refused must not be refused again.
          if (errorCode(error) === "binary_file") await noteRead();
          throw error;
        });
    if (lines) await noteRead(lines);
    yield text;
    return { status: "completed", note };
  },
});

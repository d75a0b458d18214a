import { basename } from "node:path";
import { z } from "zod";
import { isPdf, readDocument } from "./documents/read-document";
import { noSuchFile, readBytes } from "./files/read";
import { showImage, storeIfImage } from "./show-image";
import { runTextJob } from "./text/run-job";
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
  traits: ["read_only", "files"],
  async *run({ file_path, offset, limit = DEFAULT_LINES, encoding }, context): ToolRun {
    const { workspace, files, signal } = context;
    const content = await readBytes(workspace, file_path);
    if (!content) throw await noSuchFile(workspace, file_path);
    const first = offset || 1;
    // Even if the file turns out to be binary: a refused write must not lead to the same refusal again.
    await files?.noteRead(await workspace.resolve(file_path), content.bytes, {
      isExcerpt: first > 1 || limit < DEFAULT_LINES,
    });
    const { bytes } = content;
    const image = encoding ? undefined : await storeIfImage(basename(file_path), bytes, context);
    if (image) return yield* showImage(image);
    const request = { file_path, first, limit, encoding };
    const { text, note } =
      isPdf(bytes) || (/\.pdf$/i.test(file_path) && !encoding)
        ? await readDocument(bytes, { type: "pdf", ...request }, signal)
        : await runTextJob("page", bytes, request, signal);
    yield text;
    return { status: "completed", note };
  },
});

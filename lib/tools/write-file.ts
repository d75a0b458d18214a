import { z } from "zod";
import { formatCount } from "@/lib/common/text";
import { applyChange, type Change, previewChange } from "./files/change";
import { decode, encode, encodingNote, exactName, UTF_8 } from "./files/encoding";
import { defineTool, fileEncoding, filePath, type ToolRun } from "./tool";

const schema = z.object({ file_path: filePath, content: z.string(), encoding: fileEncoding });

export const writeFile = defineTool({
  name: "write_file",
  description:
    "Creates a file in the workspace, or replaces one whole, which keeps its encoding and line endings. To change part of a file, use edit_file.",
  schema,
  traits: ["files"],
  preview: (write, context) => previewChange(write.file_path, changeFor(write), context),
  async *run(write, context): ToolRun {
    const { bytes, encoding, convertsFrom, unchanged } = await applyChange(
      write.file_path,
      changeFor(write),
      context,
      "whole",
    );
    yield `Wrote ${formatCount(bytes.length)} bytes to ${write.file_path}${unchanged ? ", which held exactly this already" : ""}.`;
    return {
      status: "completed",
      note: convertsFrom ? `[Converted from ${convertsFrom} to ${encoding}]` : encodingNote(encoding),
    };
  },
});

function changeFor({ content, encoding: given }: z.infer<typeof schema>): Change {
  return async (current) => {
    const old = current && decode(current.bytes);
    const encoding = given ? exactName(given, current?.bytes) : (old?.encoding ?? UTF_8);
    const keepsBom = old?.encoding === encoding ? old.bom : /^utf-?(16|32)$/i.test(given ?? "");
    const text = old ? withEndingsOf(old.text, content) : content;
    const bytes = encode({ text, encoding, bom: keepsBom && !text.startsWith("\ufeff") });
    const convertsFrom = old?.encoding.toLowerCase() === encoding.toLowerCase() ? undefined : old?.encoding;
    return {
      bytes,
      encoding,
      convertsFrom,
      before: current && (old?.text ?? `[binary, ${current.bytes.length} bytes]\n`),
    };
  };
}

/** Lines that stay keep their own ending, and new ones get the file's usual. CRLF that the model spelled out stands. */
function withEndingsOf(old: string, content: string): string {
  if (!old.includes("\r") || content.includes("\r\n")) return content;
  const endings = new Map<string, string>();
  const counts = new Map<string, number>();
  for (const [, line = "", ending = ""] of old.matchAll(/([^\r\n]*)(\r\n?|\n)/gy)) {
    endings.set(line, ending);
    counts.set(ending, (counts.get(ending) ?? 0) + 1);
  }
  const usual = [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "\n";
  return content.replace(/([^\n]*)\n/gy, (_, line: string) => line + ((line && endings.get(line)) || usual));
}

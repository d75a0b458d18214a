import { decode, encode, exactName, UTF_8 } from "./encoding";

export interface Rewrite {
  file_path: string;
  content: string;
  encoding?: string;
}

/** New content in the form that the file has, unless another encoding is named. */
export function rewritten(
  current: Buffer | undefined,
  { content, encoding: given }: Rewrite,
): { bytes: Buffer; encoding: string; convertsFrom?: string; before: string } {
  const old = current && decode(current);
  const encoding = given ? exactName(given, current) : (old?.encoding ?? UTF_8);
  const keepsBom = old?.encoding === encoding ? old.bom : /^utf-?(16|32)$/i.test(given ?? "");
  const text = old ? withEndingsOf(old.text, content) : content;
  return {
    bytes: encode({ text, encoding, bom: keepsBom && !text.startsWith("\ufeff") }),
    encoding,
    convertsFrom: old?.encoding.toLowerCase() === encoding.toLowerCase() ? undefined : old?.encoding,
    before: old?.text ?? (current ? `[binary, ${current.length} bytes]\n` : ""),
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

import { parse } from "partial-json";
import remend from "remend";
import { isRecord } from "@/lib/common/json";

// Reading what is still arriving. A page loads this with the first stream that it shows.

/** Closes the bold, code and strikethrough of a block of Markdown, so that their marks never show. */
export function closeOpenMarkup(block: string): string {
  return remend(block, {
    links: false,
    images: false,
    italic: false,
    katex: false,
    htmlTags: false,
    singleTilde: false,
    comparisonOperators: false,
  });
}

export function argumentsSoFar(json: string): Record<string, unknown> {
  try {
    const input: unknown = parse(json);
    return isRecord(input) ? input : {};
  } catch {
    return {};
  }
}

import { keepEnds } from "@/lib/common/text";
import { CodedError } from "@/lib/engine/coded-error";
import { LIMITS } from "@/lib/protocol/limits";
import type { Lines } from "../files/seen";
import { encodingNote, requireText, withLineFeeds } from "./encoding";

export const PAGE_CHARS = LIMITS.toolOutputChars - 1000;

export interface PageRequest {
  file_path: string;
  first: number;
  limit: number;
  encoding?: string;
}

export interface Page {
  text: string;
  note: string;
  lines?: Lines;
}

export function pageOf(bytes: Buffer, { file_path, first, limit, encoding: given }: PageRequest): Page {
  const { text, encoding } = requireText(file_path, bytes, given);
  const lines = withLineFeeds(text).split(/(?<=\n)/);
  if (first > lines.length)
    throw new CodedError(
      "invalid_arguments",
      `${file_path} has only ${lines.length} lines. Give an offset up to that.`,
    );

  let page = "";
  let last = first - 1;
  for (const line of lines.slice(last, last + limit)) {
    if (page && page.length + line.length > PAGE_CHARS) break;
    page += line;
    last++;
  }
  const notes = [
    encodingNote(encoding),
    page.length > PAGE_CHARS
      ? `[Line ${last} of ${lines.length} is too long to show whole. Use search_files or exec_command for its middle.]`
      : last < lines.length &&
        `[Lines ${first} to ${last} of ${lines.length}. Go on with offset ${last + 1}.]`,
  ];
  return {
    text: keepEnds(page, PAGE_CHARS),
    note: notes.filter(Boolean).join("\n"),
    lines: { first, last: page.length > PAGE_CHARS ? last - 1 : last, total: lines.length },
  };
}

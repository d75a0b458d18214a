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
  /** Each line begins with its number and a tab. */
  isNumbered?: boolean;
  maxChars?: number;
}

export interface Page {
  text: string;
  note: string;
  lines?: Lines;
}

export function pageOf(bytes: Buffer, request: PageRequest): Page {
  const { file_path, first, limit, encoding: given, isNumbered, maxChars = PAGE_CHARS } = request;
  const { text, encoding } = requireText(file_path, bytes, given);
  const lines = withLineFeeds(text).split(/(?<=\n)/);
  if (first > lines.length)
    throw new CodedError(
      "invalid_arguments",
      `${file_path} has only ${lines.length} lines. Give an offset up to that.`,
    );

  let page = "";
  let last = first - 1;
  for (const bare of lines.slice(last, last + limit)) {
    const line = isNumbered && bare ? `${last + 1}\t${bare}` : bare;
    if (page && page.length + line.length > maxChars) break;
    page += line;
    last++;
  }
  const notes = [
    encodingNote(encoding),
    page.length > maxChars
      ? `[Line ${last} of ${lines.length} is too long to show whole. Use search_files or exec_command for its middle.]`
      : last < lines.length &&
        `[Lines ${first} to ${last} of ${lines.length}. Go on with offset ${last + 1}.]`,
  ];
  return {
    text: keepEnds(page, maxChars),
    note: notes.filter(Boolean).join("\n"),
    lines: { first, last: page.length > maxChars ? last - 1 : last, total: lines.length },
  };
}

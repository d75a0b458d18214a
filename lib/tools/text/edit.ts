import { CodedError } from "@/lib/engine/coded-error";
import { bytesOf, type Decoded, encode, requireText, textOf, withLineFeeds } from "./encoding";
import { closestLines } from "./near-text";

/** As `read_file` writes it, or another agent's tool. */
const LINE_NUMBER = /^ *\d+(\t|→)/m;
const NO_NUMBERS =
  "Those and the tab after them aren't part of the file, so leave them out of old_string and new_string.";

export interface Edit {
  file_path: string;
  old_string: string;
  new_string: string;
  replace_all?: boolean;
  encoding?: string;
}

/** One occurrence: the text that leads up to it, itself, and what takes its place. */
interface Splice {
  before: string;
  old: string;
  replacement: string;
}

export function edited(current: Buffer, edit: Edit): { bytes: Buffer; encoding: string; before: string } {
  const decoded = requireText(edit.file_path, current, edit.encoding);
  const bytes = spliceBytes(current, decoded, findSplices(decoded.text, edit));
  if (!bytes.equals(current)) return { bytes, encoding: decoded.encoding, before: decoded.text };
  throw new CodedError(
    "no_change",
    "old_string and new_string are the same, so nothing was changed. Put the text that you want in new_string.",
  );
}

/** Matches with line endings levelled. A replacement takes over the endings of what it replaces. */
function findSplices(original: string, edit: Edit): Splice[] {
  const wanted = withLineFeeds(edit.old_string);
  const levelled = withLineFeeds(original);
  const between = levelled.split(wanted).slice(0, -1);
  if (between.length === 0) throw new CodedError("text_not_found", whyNotFound(levelled, edit));
  if (between.length > 1 && !edit.replace_all)
    throw new CodedError("text_ambiguous", whyAmbiguous(between, wanted, edit));

  if (isNumberedFrom(edit.new_string, between[0]?.split("\n").length ?? 0) && !LINE_NUMBER.test(levelled))
    throw new CodedError(
      "invalid_arguments",
      `new_string begins its lines with their numbers. ${NO_NUMBERS}`,
    );

  let position = 0;
  const take = (length: number): string => {
    const start = position;
    for (let taken = 0; taken < length; taken++) position += original.startsWith("\r\n", position) ? 2 : 1;
    return original.slice(start, position);
  };
  const usual = /\r\n?|\n/.exec(original)?.[0] ?? "\n";
  const replacement = withLineFeeds(edit.new_string);
  return between.map((kept) => {
    const before = take(kept.length);
    const old = take(wanted.length);
    const endings = old.match(/\r\n?|\n/g) ?? [];
    const last = endings.at(-1) ?? usual;
    return { before, old, replacement: replacement.replaceAll("\n", () => endings.shift() ?? last) };
  });
}

/** Encoding the whole text again could change bytes elsewhere: stray ones, or characters with two codes. */
function spliceBytes(bytes: Buffer, { encoding, bom }: Decoded, splices: Splice[]): Buffer {
  let position = bom ? bytesOf("\ufeff", encoding).length : 0;
  const pieces = [bytes.subarray(0, position)];
  for (const { before, old, replacement } of splices) {
    const oldBytes = bytesOf(old, encoding);
    let start = bytes.indexOf(oldBytes, position);
    // The same bytes can also occur across the halves of two other characters.
    while (start >= 0 && textOf(bytes.subarray(position, start), encoding) !== before)
      start = bytes.indexOf(oldBytes, start + 1);
    if (start < 0)
      throw new CodedError(
        "wrong_encoding",
        `old_string covers bytes that aren't valid ${encoding}. Edit around them, or give the right encoding.`,
      );
    pieces.push(bytes.subarray(position, start), encode({ text: replacement, encoding, bom: false }));
    position = start + oldBytes.length;
  }
  return Buffer.concat([...pieces, bytes.subarray(position)]);
}

function isNumberedFrom(text: string, first: number): boolean {
  const lines = text.trimEnd().split("\n");
  return (
    lines.length > 1 &&
    text.includes("\t") &&
    lines.every((line, index) => `${line}\t`.startsWith(`${first + index}\t`))
  );
}

function whyNotFound(text: string, { file_path, old_string, new_string }: Edit): string {
  const bare = withLineFeeds(old_string).replace(new RegExp(LINE_NUMBER, "gm"), "");
  if (LINE_NUMBER.test(old_string) && bare.trim() && text.includes(bare))
    return `old_string is in ${file_path}, but without the line numbers that it has. ${NO_NUMBERS}`;
  const isDone = new_string.trim().length >= 10 && text.includes(withLineFeeds(new_string));
  const hint = closestLines(text, bare);
  return [
    `old_string isn't in ${file_path}.`,
    isDone && "new_string is, so this edit may have been made already.",
    hint ? `Copy the text exactly. ${hint}` : "Read the file, and copy the text exactly.",
  ]
    .filter(Boolean)
    .join(" ");
}

function whyAmbiguous(between: string[], wanted: string, { file_path }: Edit): string {
  const lines = between.slice(0, 10).map(
    (_, index) =>
      between
        .slice(0, index + 1)
        .join(wanted)
        .split("\n").length,
  );
  return `old_string is in ${file_path} ${between.length} times, at lines ${lines.join(", ")}${between.length > 10 ? " and more" : ""}. Add text around it to make it unique, or set replace_all.`;
}

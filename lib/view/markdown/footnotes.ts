import type { Token, TokenizerExtension } from "marked";

/** A note, which stays where it was written. `mark` is what it and its references show. */
export interface FootnoteToken {
  type: "footnote";
  raw: string;
  mark: string;
  tokens: Token[];
}

/** Without a `mark` it refers to no note, like `[^a-z]`, and stays text. */
export interface FootnoteReferenceToken {
  type: "footnoteReference";
  raw: string;
  label: string;
  mark?: string;
}

/** A note goes on in indented lines, and in those that follow at once and begin no other block. */
const NOTE = /^ {0,3}\[\^([^\s\]]{1,99})\]:[ \t]*(.*(?:\n(?:\n*(?: {2}|\t)|(?=[^\s[#>`*|-])).*)*)/;

export const footnote: TokenizerExtension = {
  name: "footnote",
  level: "block",
  start: (source) => /\n\[\^[^\s\]]{1,99}\]:/.exec(source)?.index,
  tokenizer(source): FootnoteToken | undefined {
    const [raw, mark, text = ""] = NOTE.exec(source) ?? [];
    if (!raw || !mark) return undefined;
    return {
      type: "footnote",
      raw,
      mark,
      tokens: this.lexer.blockTokens(text.replace(/^( {1,4}|\t)/gm, "")),
    };
  },
};

export const footnoteReference: TokenizerExtension = {
  name: "footnoteReference",
  level: "inline",
  tokenizer(source): FootnoteReferenceToken | undefined {
    const [raw, label] = /^\[\^([^\s\]]{1,99})\](?!\(\S*\))/.exec(source) ?? [];
    return raw && label ? { type: "footnoteReference", raw, label } : undefined;
  },
};

/** Joins references to their notes. If any note has a name, all are numbered in their order. */
export function markFootnotes(notes: FootnoteToken[], references: FootnoteReferenceToken[]): void {
  const areNumbers = notes.every(({ mark }) => /^\d+$/.test(mark));
  const marks = new Map<string, string>();
  for (const note of notes) {
    const label = note.mark.toLowerCase();
    note.mark = marks.get(label) ?? (areNumbers ? label : String(marks.size + 1));
    marks.set(label, note.mark);
  }
  for (const reference of references) reference.mark = marks.get(reference.label.toLowerCase());
}

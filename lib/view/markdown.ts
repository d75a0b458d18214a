import { Marked, type MarkedToken, type Token, type TokenizerExtension } from "marked";
import remend from "remend";

export interface MathToken {
  type: "math";
  raw: string;
  text: string;
  display: boolean;
}

export type MarkdownToken = MarkedToken | MathToken;

const BLOCK_MATH =
  /^ {0,3}(?:\$\$(?!\$)( *\n(?:(?!\$\$)[\s\S])+?|(?:(?!\$\$|\n\n)[\s\S])+?)\$\$|\\\[((?:(?!\\\])[\s\S])+?)\\\])[ \t]*(?:\n+|$)/;
const INLINE_MATH = /^(?:\$\$(?!\$)([^$]+?)\$\$(?![$\d])|\\\(([\s\S]+?)\\\)|\\\[([\s\S]+?)\\\])/;
const LOOKS_LIKE_TEX = /[\\^_=<>+{]/;

const blockMath: TokenizerExtension = {
  name: "math",
  level: "block",
  start: (source) => /\n {0,3}(\$\$|\\\[) *\n/.exec(source)?.index,
  tokenizer(source): MathToken | undefined {
    const [raw, dollars, brackets] = BLOCK_MATH.exec(source) ?? [];
    return raw ? { type: "math", raw, text: dollars ?? brackets ?? "", display: true } : undefined;
  },
};

/** `$$` also rates restaurants and `\[1\]` also cites, so within a line those must look like maths. */
const inlineMath: TokenizerExtension = {
  name: "math",
  level: "inline",
  start: (source) => /\$\$|\\[([]/.exec(source)?.index,
  tokenizer(source): MathToken | Token | undefined {
    const [raw, dollars, parentheses, brackets] = INLINE_MATH.exec(source) ?? [];
    const text = dollars ?? parentheses ?? brackets ?? "";
    const isFormula = dollars !== undefined && /^[^\s,.;:)，。、](.*\S)?$|^ \S $|^\n/s.test(text);
    if (raw && (parentheses || isFormula || LOOKS_LIKE_TEX.test(text))) {
      return { type: "math", raw, text, display: brackets !== undefined || text.startsWith("\n") };
    }
    const dollarRun = /^\${2,}/.exec(source)?.[0];
    return dollarRun ? { type: "text", raw: dollarRun, text: dollarRun } : undefined;
  },
};

/** `3~5` is a range, `2*3*4` a product and `__init__.py` a name, so none is markup. */
const plainPunctuation: TokenizerExtension = {
  name: "plain",
  level: "inline",
  tokenizer(source, before): Token | undefined {
    const afterDigit = /\d/.test(before.at(-1)?.raw.at(-1) ?? "");
    const [raw] =
      /^(~(?!~)|__[a-z]+__(?=\.\w|\())/.exec(source) ?? (afterDigit ? /^\*(?=\d)/.exec(source) : null) ?? [];
    return raw ? { type: "text", raw, text: raw } : undefined;
  },
};

/** Models write `<br>` in table cells, which have no other line break. */
const cellBreak: TokenizerExtension = {
  name: "cellBreak",
  level: "inline",
  tokenizer(source): Token | undefined {
    const [raw] = /^<br ?\/?>/.exec(source) ?? [];
    return raw ? { type: "br", raw } : undefined;
  },
};

/** A bare address ends at Chinese or Japanese punctuation, which no space follows. */
const denseLink: TokenizerExtension = {
  name: "denseLink",
  level: "inline",
  tokenizer(source): Token | undefined {
    const [raw] =
      (!this.lexer.state.inLink && /^https?:\/\/[!-~]+(?=[\u3000-\u303f\uff00-\uff20])/.exec(source)) || [];
    return raw
      ? { type: "link", raw, href: raw, text: raw, tokens: [{ type: "text", raw, text: raw }] }
      : undefined;
  },
};

/** Chinese and Japanese put no space after `**`, which CommonMark demands after punctuation. */
const denseStrong: TokenizerExtension = {
  name: "denseStrong",
  level: "inline",
  tokenizer(source): Token | undefined {
    const [raw, text] =
      /^\*\*(?=[^*\n]*[\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef])([^\s*](?:[^*\n]*[^\s*])?)\*\*/.exec(
        source,
      ) ?? [];
    return raw && text ? { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) } : undefined;
  },
};

const marked = new Marked({
  gfm: true,
  breaks: true,
  extensions: [blockMath, inlineMath, plainPunctuation, cellBreak, denseLink, denseStrong],
  // HTML is never recognised, so it stays text, and Markdown around it still works.
  // A footnote would be taken for a link's definition and vanish; `false` means "as usual".
  tokenizer: {
    html: () => undefined,
    tag: () => undefined,
    // An `=` on a line of a formula doesn't underline a heading.
    lheading: (source) => (/^(.+\n)+? {0,3}(\$\$|\\\[) *\n/.test(source) ? undefined : false),
    def: (source) => (/^ *\[\^/.test(source) ? undefined : false),
  },
});

/** Marked's own type allows any token; with these extensions there are only these. */
export function known(tokens: Token[] | undefined): MarkdownToken[] {
  return (tokens ?? []) as MarkdownToken[];
}

export function parseMarkdown(text: string): MarkdownToken[] {
  return known(marked.lexer(normalised(text)));
}

/** In a table's row, a bar inside a formula would end the cell. */
function normalised(text: string): string {
  const spelled = (formula: string): string =>
    formula.replace(/\\?\|/g, (bar) => (bar === "|" ? "\\vert " : "\\Vert "));
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/^\|.*/gm, (row) => row.replace(/\\\(.+?\\\)|\$\$[^\s$](?:[^$]*[^\s$])?\$\$/g, spelled));
}

/** Parses a growing text. Blocks that more text can't change are parsed once, and keep their identity. */
export class StreamingMarkdown {
  private settled: MarkdownToken[] = [];
  private source = "";

  parse(full: string): MarkdownToken[] {
    const text = normalised(full);
    if (!text.startsWith(this.source)) Object.assign(this, { settled: [], source: "" });
    const fresh = parseMarkdown(text.slice(this.source.length));
    // The last block is unfinished, and may yet turn out to continue the one before it.
    const open = fresh.flatMap((token, index) => (token.type === "space" ? [] : index)).at(-2) ?? 0;
    const done = fresh.slice(0, open);
    const source = this.source + done.map((token) => token.raw).join("");
    if (text.startsWith(source)) {
      this.settled = [...this.settled, ...fresh.splice(0, open)];
      this.source = source;
    }
    const last = fresh.at(-1);
    if (!last || last.type === "code" || last.type === "math") return [...this.settled, ...fresh];
    const mended = remend(last.raw, {
      links: false,
      images: false,
      italic: false,
      katex: false,
      htmlTags: false,
      singleTilde: false,
      comparisonOperators: false,
    });
    return [...this.settled, ...fresh.slice(0, -1), ...parseMarkdown(mended)];
  }
}

/** The address, if it is one that is safe to follow. */
export function safeHref(href: string): string | undefined {
  return /^(https?:\/\/|mailto:|\/settings$)/i.test(href) ? href : undefined;
}

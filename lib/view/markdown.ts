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
  /^ {0,3}(?:\$\$(?!\$)((?:(?!\$\$|\n\n)[\s\S])+?)\$\$|\\\[((?:(?!\\\])[\s\S])+?)\\\])[ \t]*(?:\n+|$)/;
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
    const isSymbol =
      dollars !== undefined &&
      /^[a-z\d(][a-z\d(),.'|/*-]*$/i.test(text.trim()) &&
      !/^ [a-z]{2,} $/i.test(text);
    if (raw && (parentheses || isSymbol || text.startsWith("\n") || LOOKS_LIKE_TEX.test(text))) {
      return { type: "math", raw, text, display: brackets !== undefined || text.startsWith("\n") };
    }
    const dollarRun = /^\${2,}/.exec(source)?.[0];
    return dollarRun ? { type: "text", raw: dollarRun, text: dollarRun } : undefined;
  },
};

/** `3~5` is a range and `2*3*4` a product, so neither is markup. */
const plainPunctuation: TokenizerExtension = {
  name: "plain",
  level: "inline",
  tokenizer(source, before): Token | undefined {
    const previous = before.at(-1)?.raw.at(-1) ?? "";
    const isPlain = /^~(?!~)/.test(source) || (/^\*\d/.test(source) && /\d/.test(previous));
    return isPlain ? { type: "text", raw: source.charAt(0), text: source.charAt(0) } : undefined;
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
  extensions: [blockMath, inlineMath, plainPunctuation, denseStrong],
  // HTML is never recognised, so it stays text, and Markdown around it still works.
  tokenizer: { html: () => undefined, tag: () => undefined },
});

/** Marked's own type allows any token; with these extensions there are only these. */
export function known(tokens: Token[] | undefined): MarkdownToken[] {
  return (tokens ?? []) as MarkdownToken[];
}

export function parseMarkdown(text: string): MarkdownToken[] {
  return known(marked.lexer(text));
}

/** Parses a growing text. Blocks that more text can't change are parsed once, and keep their identity. */
export class StreamingMarkdown {
  private settled: MarkdownToken[] = [];
  private source = "";

  parse(full: string): MarkdownToken[] {
    const text = full.replace(/\r\n?/g, "\n");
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
      linkMode: "text-only",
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

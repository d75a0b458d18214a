import type { Token, TokenizerExtension } from "marked";

export interface MathToken {
  type: "math";
  raw: string;
  text: string;
  display: boolean;
}

const BLOCK =
  /^ {0,3}(?:\$\$(?!\$)( *\n(?:(?!\$\$)[\s\S])+?|(?:(?!\$\$|\n\n)[\s\S])+?)\$\$|\\\[((?:(?!\\\])[\s\S])+?)\\\])[ \t]*(?:\n+|$)/;
const INLINE = /^(?:\$\$(?!\$)([^$]+?)\$\$(?![$\d])|\\\(([\s\S]+?)\\\)|\\\[([\s\S]+?)\\\])/;
/** What follows rules out the next price, and the next variable of a shell. */
const SINGLE_DOLLARS = /^\$((?:\\.|[^$`\\\n]){1,500})\$(?:(?![\w${(])|(?=(?:s|st|nd|rd|th)\b))/;
const LOOKS_LIKE_TEX = /[\\^_=<>+{]/;
const SURELY_TEX = /\\[a-z]{2}|\^|_[{\w]\b|_\{|\S ?= ?\S/i;
const WORDS =
  /[a-z]{3,}\s|\s[a-z]{3,}|[a-z]{2}\s+\d|[^\p{sc=Latin}\p{sc=Greek}\P{L}]|[\u3000-\u303f\uff00-\uff20]|\*\*/iu;

export const blockMath: TokenizerExtension = {
  name: "math",
  level: "block",
  start: (source) => /\n {0,3}(\$\$|\\\[) *\n/.exec(source)?.index,
  tokenizer(source): MathToken | undefined {
    const [raw, dollars, brackets] = BLOCK.exec(source) ?? [];
    const isProse = brackets !== undefined && WORDS.test(` ${brackets}`) && !LOOKS_LIKE_TEX.test(brackets);
    return raw && !isProse
      ? { type: "math", raw, text: dollars ?? brackets ?? "", display: true }
      : undefined;
  },
};

/** `$` is also money, `$$` rates restaurants and `\[1\]` cites, so within a line those must look like maths. */
export const inlineMath: TokenizerExtension = {
  name: "math",
  level: "inline",
  start: (source) => /\$|\\[([]/.exec(source)?.index,
  tokenizer(source, before): MathToken | Token | undefined {
    const [single, between] = SINGLE_DOLLARS.exec(source) ?? [];
    if (single && between && !/[a-z\d]$/i.test(before.at(-1)?.raw.slice(-1) ?? "") && isFormula(between))
      return { type: "math", raw: single, text: between, display: false };

    const [raw, dollars, parentheses, brackets] = INLINE.exec(source) ?? [];
    const text = dollars ?? parentheses ?? brackets ?? "";
    const isTight = dollars !== undefined && /^[^\s,.;:)，。、](.*\S)?$|^ \S $|^\n/s.test(text);
    if (raw && (parentheses || isTight || (LOOKS_LIKE_TEX.test(text) && /\w/.test(text)))) {
      return { type: "math", raw, text, display: brackets !== undefined || text.startsWith("\n") };
    }
    const dollarRun = /^\${2,}/.exec(source)?.[0];
    return dollarRun ? { type: "text", raw: dollarRun, text: dollarRun } : undefined;
  },
};

function isFormula(text: string): boolean {
  const isPadded = /^\s/.test(text);
  if (isPadded !== /\s$/.test(text) || /^[,.;:)/]|[/:,;=("-]$/.test(text.trim())) return false;
  if (isPadded)
    return /^ [a-z] $/i.test(text) || (SURELY_TEX.test(text) && !/^ \d[\d.,]* [a-z]{2}/i.test(text));
  return SURELY_TEX.test(text) || !WORDS.test(text);
}

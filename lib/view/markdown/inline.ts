import type { Token, TokenizerExtension } from "marked";

// Where models bend the rules within a line.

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

/** A bare address ends at Chinese, Japanese or Arabic punctuation, which needn't have a space before it. */
const denseLink: TokenizerExtension = {
  name: "denseLink",
  level: "inline",
  tokenizer(source): Token | undefined {
    const [raw] =
      (!this.lexer.state.inLink && /^https?:\/\/[!-~]+(?=[\u3000-\u303f\uff00-\uff20،؛؟])/.exec(source)) ||
      [];
    return raw
      ? { type: "link", raw, href: raw, text: raw, tokens: [{ type: "text", raw, text: raw }] }
      : undefined;
  },
};

const EMPHASIS = /^(\*\*|~~|\*)([^\s*~](?:[^*~\n]*[^\s*~\\])?)\1(?![*~])/;
const UNSPACED_SCRIPT = /[\u0590-\u06ff\u0e00-\u0e7f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef]/;

/** CommonMark wants a space beside emphasis that begins or ends in punctuation. Many scripts put none, nor does `**Note:**this`. */
const denseEmphasis: TokenizerExtension = {
  name: "denseEmphasis",
  level: "inline",
  tokenizer(source, before): Token | undefined {
    const [raw, marker, text] = EMPHASIS.exec(source) ?? [];
    if (!raw || !text || text.split("`").length % 2 === 0) return undefined;
    const around = `${before.at(-1)?.raw.slice(-1) ?? ""}${source.charAt(raw.length)}`;
    const isMeant =
      marker === "*"
        ? /^\p{P}|\p{P}$/u.test(text) && UNSPACED_SCRIPT.test(text)
        : UNSPACED_SCRIPT.test(text + around) || /^\w[\w ]*:$/.test(text);
    const type = marker === "*" ? "em" : marker === "**" ? "strong" : "del";
    return isMeant ? { type, raw, text, tokens: this.lexer.inlineTokens(text) } : undefined;
  },
};

/** A file's name with spaces, written as it is. */
const spacedPath: TokenizerExtension = {
  name: "spacedPath",
  level: "inline",
  tokenizer(source): Token | undefined {
    const [raw, bang, text = "", href] =
      /^(!?)\[([^[\]\n]*)\]\(([^\s"'<>()][^\n"'<>()]* [^\n"'<>()]*\.[a-z]\w{0,7}(?::\d+)?)\)/i.exec(source) ??
      [];
    if (!raw || !href) return undefined;
    return { type: bang ? "image" : "link", raw, href, text, tokens: this.lexer.inlineTokens(text) };
  },
};

export const INLINE_BENDS = [plainPunctuation, cellBreak, denseLink, denseEmphasis, spacedPath];

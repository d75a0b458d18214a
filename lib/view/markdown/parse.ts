import { Marked, type MarkedToken, type Token } from "marked";
import { BLOCK_BENDS, type QuoteToken } from "./blocks";
import {
  type FootnoteReferenceToken,
  type FootnoteToken,
  footnote,
  footnoteReference,
  markFootnotes,
} from "./footnotes";
import { INLINE_BENDS } from "./inline";
import { blockMath, inlineMath, type MathToken } from "./maths";

export type MarkdownToken =
  | Exclude<MarkedToken, { type: "blockquote" }>
  | QuoteToken
  | MathToken
  | FootnoteToken
  | FootnoteReferenceToken;

const marked = new Marked({
  gfm: true,
  breaks: true,
  extensions: [blockMath, inlineMath, footnote, footnoteReference, ...INLINE_BENDS],
  tokenizer: BLOCK_BENDS,
});

/** Marked's own type allows any token; with these extensions there are only these. */
export function known(tokens: Token[] | undefined): MarkdownToken[] {
  return (tokens ?? []) as MarkdownToken[];
}

export function parseMarkdown(text: string, { isDocument = false } = {}): MarkdownToken[] {
  const tokens = marked.lexer(withLineFeeds(text), { ...marked.defaults, breaks: !isDocument });
  if (!isDocument && Object.keys(tokens.links).length > 0) showUnusedDefinitions(tokens);
  if (text.includes("[^")) joinFootnotes(tokens);
  return known(tokens);
}

function joinFootnotes(tokens: Token[]): void {
  const all: MarkdownToken[] = [];
  marked.walkTokens(tokens, (token) => void all.push(...known([token])));
  markFootnotes(
    all.filter((token) => token.type === "footnote"),
    all.filter((token) => token.type === "footnoteReference"),
  );
}

/** Models list their sources as definitions that nothing refers to. */
function showUnusedDefinitions(tokens: Token[]): void {
  const used = new Set<string>();
  marked.walkTokens(tokens, (token) => {
    if (token.type === "link" || token.type === "image") used.add(token.href);
  });
  const unused: Token[] = [];
  marked.walkTokens(tokens, (token) => {
    if (token.type === "def" && !used.has(token.href)) unused.push(token);
  });
  for (const token of unused) {
    const text = token.raw.trim();
    Object.assign(token, { type: "paragraph", text, tokens: marked.Lexer.lexInline(text, marked.defaults) });
  }
}

function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** Parses a growing text. Blocks that more text can't change are parsed once, and keep their identity. */
export class StreamingMarkdown {
  private settled: MarkdownToken[] = [];
  private source = "";

  /** `close` completes what the last block has left open, such as bold. */
  parse(full: string, close: (block: string) => string = String): MarkdownToken[] {
    const text = withLineFeeds(full);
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
    const mended = close(last.raw);
    return [
      ...this.settled,
      ...fresh.slice(0, -1),
      ...(mended === last.raw ? [last] : parseMarkdown(mended)),
    ];
  }
}

/** The direction of a block's first letter. `dir="auto"` would skip the blocks within it that have their own. */
export function directionOf(text: string): "rtl" | "ltr" {
  const letter = /\p{L}/u.exec(text.slice(0, 500).replace(/`[^`]*`|\[[x ]\]/gi, ""))?.[0] ?? "";
  return /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/.test(letter) ? "rtl" : "ltr";
}

import { fenceAt } from "@/lib/common/fences";

// The page's parser can take seconds on one odd reply, and the index runs on the server's main thread.
// So this reads Markdown in one pass, and a test holds it to what the page shows.

/** Marks of quotes, lists, headings, alerts and footnotes, as far as they begin a line. */
const LINE_MARKS =
  /^(?:> *|(?:[-*+]|\d{1,9}[.)]) +(?:\[[ x]\] +)?|#{1,6} +|\[!(?:note|tip|important|warning|caution)\] *|\[\^[^\s\]]{1,99}\]: *){1,20}/i;
/** A rule, a heading's underline, or the line below a table's head. */
const DRAWN_LINE = /^(?=.{3})(?:[-|: ]+|=+|[* ]+|[_ ]+)$/;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };
const INLINE = new RegExp(
  [
    /``(?<longCode>.{1,500}?)``|`(?<code>[^`]+)`/,
    /(?<formula>\$\$[^$]+\$\$|\$[^\s$][^$\n]{0,500}(?<!\s)\$(?!\w)|\\\((?:(?!\\\().){1,500}?\\\))/,
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /<(?<bracketed>https?:[^\s<>]+)>|(?<address>https?:\/\/[\w./?#%&=+:@~-]*[\w/])/,
    /!?\[(?<label>(?:[^[\]]|\[[^[\]]{0,200}\]){0,500})\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)/,
    /(?<gap><br ?\/?>)|(?<reference>\[\^\d{1,9}\])/,
    /&(?:#(?<decimal>\d{1,5})|(?<entity>amp|lt|gt|quot|apos|nbsp));/,
    /(?<name>__[a-z]{1,99}__(?=\.\w|\())|(?<run>\*+|_+|~~+)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** A reply's words as the page shows them, without the marks of its Markdown. Code stays as it is. */
export function shownText(markdown: string): string {
  const lines = markdown.split(/\r\n?|\n/).map((line) => line.trim());
  const blocks: string[] = [];
  let paragraph: string[] = [];
  const endParagraph = (): void => {
    if (paragraph.length > 0) blocks.push(withoutInlineMarks(paragraph.join("\n")));
    paragraph = [];
  };
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const fence = fenceAt(lines, at);
    const words = DRAWN_LINE.test(line) ? "" : line.replace(LINE_MARKS, "");
    const isRow = words.startsWith("|");
    if (fence || !words || isRow || (words !== line && !line.startsWith(">"))) endParagraph();
    if (fence) {
      blocks.push(fence.lines.join("\n"));
      at += fence.lines.length + 1;
    } else if (words)
      paragraph.push(isRow ? words.replace(/(`[^`]*`|\\\|)|\|/g, (_, kept) => kept ?? " ") : words);
  }
  endParagraph();
  return blocks.join("\n");
}

function withoutInlineMarks(text: string): string {
  const pieces: string[] = [];
  /** For each character of emphasis, the places among the pieces of its runs that are still open. */
  const openers: Record<string, number[]> = { "*": [], _: [], "~": [] };
  let done = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(INLINE)) {
    pieces.push(text.slice(done, index));
    done = index + whole.length;
    if (!groups.run) {
      pieces.push(shownFor(groups) ?? whole);
      continue;
    }
    const open = openers[whole.charAt(0)] ?? [];
    const { opens, closes } = sidesOf(whole, text.charAt(index - 1), text.charAt(done));
    let left = whole;
    for (let last = open.at(-1); closes && left && last !== undefined; last = open.at(-1)) {
      const opener = pieces[last] ?? "";
      // CommonMark's rule of three, by which `src/**/*.ts` is no emphasis.
      if (opens && opener.length + left.length === 3) break;
      pieces[last] = opener.slice(left.length);
      left = left.slice(opener.length);
      if (!pieces[last]) open.pop();
    }
    if (left && opens) open.push(pieces.length);
    pieces.push(left);
  }
  return pieces.join("") + text.slice(done);
}

/** Whether a run of `*`, `_` or `~` between two characters can begin emphasis, and end it. */
function sidesOf(run: string, before: string, after: string): { opens: boolean; closes: boolean } {
  const isWithinWord = run.startsWith("_") ? /^[\p{L}\p{N}]{2}$/u : /^\d\d$/;
  const isMarkup = !isWithinWord.test(before + after);
  return { opens: isMarkup && /\S/.test(after), closes: isMarkup && /\S/.test(before) };
}

/** `undefined` for what shows as it is written. */
function shownFor(groups: Record<string, string | undefined>): string | undefined {
  const { longCode, code, escaped, bracketed, label, gap, reference, decimal, entity } = groups;
  if (label !== undefined) return withoutInlineMarks(label);
  if (gap || reference) return gap ? " " : "";
  if (decimal) return String.fromCodePoint(Number(decimal));
  return entity ? ENTITIES[entity] : (longCode?.trim() ?? code ?? escaped ?? bracketed);
}

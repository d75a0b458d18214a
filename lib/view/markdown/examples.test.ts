import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { htmlOf, outlineOf, textIn } from "@/lib/testing/markdown";
import { closeOpenMarkup } from "../unfinished";
import { parseMarkdown, StreamingMarkdown } from "./parse";

// The examples belong to the two specifications, so they are read from where they lie.
const folder = process.env.WEFT_MARKDOWN_EXAMPLES;
const examples = ["commonmark", "gfm"].flatMap((spec) =>
  folder
    ? JSON.parse(readFileSync(join(folder, `${spec}.json`), "utf8")).map((one) => ({
        ...one,
        name: `${spec} ${one.example}`,
      }))
    : [],
);

if (!folder)
  console.warn("Skipped the CommonMark and GFM examples, because WEFT_MARKDOWN_EXAMPLES names no folder.");

/** Where Weft shows something else on purpose. */
const DEPARTURES = {
  "A definition that nothing uses is shown": {
    commonmark: [204, 207, 208, 210, 317, 537, 538, 544, 545, 563, 565, 571, 592],
  },
  "Only the web, mail and workspace files are linked": {
    commonmark: [200, 485, 486, 487, 501, 567, 596, 598, 599, 601],
    gfm: [633, 634, 635],
  },
  "Bare addresses are links, as in GFM": { commonmark: [602, 608, 611, 612] },
  "A star between digits multiplies": { commonmark: [356] },
  "One tilde is no strikethrough": { gfm: [491] },
  "Cells past the last column are kept": { gfm: [204] },
};
const departing = Object.values(DEPARTURES).flatMap((specs) =>
  Object.entries(specs).flatMap(([spec, numbers]) => numbers.map((number) => `${spec} ${number}`)),
);

const hasRawHtml = ({ markdown, html }) =>
  [...markdown.matchAll(/<[a-z/!?][^\s>]*/gi)].some(([tag]) => html.includes(tag));
const wordsIn = (html) => textIn(html).match(/\p{L}+|\d/gu) ?? [];

describe.runIf(folder)("the examples in WEFT_MARKDOWN_EXAMPLES", () => {
  test("have the elements and the text that they should, unless they hold HTML", () => {
    const differing = examples
      .filter((one) => !hasRawHtml(one))
      .filter(({ markdown, html }) => outlineOf(htmlOf(markdown), { isWefts: true }) !== outlineOf(html));
    expect(differing.map(({ name }) => name).sort()).toEqual(departing.sort());
  });

  test("lose no word", () => {
    const lost = examples.flatMap(({ name, markdown, html }) => {
      const shown = textIn(htmlOf(markdown));
      return wordsIn(html).flatMap((word) => (shown.includes(word) ? [] : `${name}: ${word}`));
    });
    expect(lost).toEqual([]);
  });

  test("come out the same when they arrive a character at a time", () => {
    const blocksOf = (tokens) =>
      tokens.filter(({ type }) => type !== "space").map(({ type, raw }) => [type, raw.trim()]);
    // References get their definitions only when the reply has ended.
    const differing = examples
      .filter(({ markdown }) => !markdown.includes("]:"))
      .filter(({ markdown }) => {
        const text = `${markdown}\nEnd`;
        const parser = new StreamingMarkdown();
        for (let length = 1; length < text.length; length++)
          parser.parse(text.slice(0, length), closeOpenMarkup);
        return JSON.stringify(blocksOf(parser.parse(text))) !== JSON.stringify(blocksOf(parseMarkdown(text)));
      });
    expect(differing.map(({ name, markdown }) => [name, markdown])).toEqual([]);
  });
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { selfContained } from "@/lib/common/fences";
import { htmlOf, outlineOf } from "@/lib/testing/markdown";
import { closeOpenMarkup } from "../unfinished";
import { appPlaceOf, placeOf, safeHref, splitAtApps, splitAtPlaces } from "./links";
import { parseMarkdown, StreamingMarkdown } from "./parse";

const inline = (text) => parseMarkdown(text).flatMap((block) => block.tokens ?? block);

test.each([
  "It costs $5, or $10 with tax.",
  "Prices run from $$ to $$$, so $$ is cheap.",
  "Zwischen 5 $ und 10 $, also 3~5 Tage oder 6~8.",
  "価格は$5から$10、3~5日と6~8日。",
  "2*3*4 and snake_case_name in __init__.py",
  "$1.50 and $4",
  "From $5-$10, or $5/$6, US$3 and 4$.",
  "It was $20 and is 15$, ($3) or [$4].",
  "Set $HOME/$USER or $PATH:$HOME, then $(pwd)$(id).",
  "السعر $5 أو 10$ فقط",
  "가격은 $5이고 10$입니다",
  "<script>alert(1)</script> and <b>bold</b>",
])("%j stays as written", (text) => {
  expect(
    inline(text)
      .map((token) => (token.type === "text" ? token.text : `[${token.type}]`))
      .join(""),
  ).toBe(text);
});

test.each([
  ["so $x^2$ here", "x^2", false],
  ["the $n$th, at $4", "n", false],
  ["so $2 + 2 = 4$.", "2 + 2 = 4", false],
  ["so $ a_1 * b_1 * c $ here", " a_1 * b_1 * c ", false],
  ["$5 buys $\\frac{1}{2}$", "\\frac{1}{2}", false],
  ["当$x \\in \\text{整数}$时", "x \\in \\text{整数}", false],
  ["כאשר $f(x)$ חיובי", "f(x)", false],
  ["so $$x^2$$ here", "x^2", false],
  ["so $$f(α, 2 x)!$$ here", "f(α, 2 x)!", false],
  ["So:\n$$\nx\n=\n\ny\n$$", "\nx\n=\n\ny\n", true],
  ["so \\(a_1\\) here", "a_1", false],
  ["\\[\na = b\n\\]", "\na = b\n", true],
  ["Thus:\n$$\na * b * c\n$$", "\na * b * c\n", true],
])("%j holds maths", (text, tex, display) => {
  expect(inline(text).filter(({ type }) => type === "math")).toMatchObject([{ text: tex, display }]);
});

test("bold works beside Chinese punctuation, and only web and mail links are links", () => {
  expect(inline("这是**重点：**请看").map(({ type }) => type)).toEqual(["text", "strong", "text"]);
  expect(
    ["https://a.example", "JavaScript:x", "data:text/html,x", "//a.example", "/api/x"].map(safeHref),
  ).toEqual(["https://a.example", undefined, undefined, undefined, undefined]);
});

test("Markdown parsed as it streams ends as it does when parsed whole, and settled blocks are kept", () => {
  const blocks = fc.constantFrom(
    "# Title",
    "Some **bold** text.",
    "- a\n- b",
    "1. a\n\n   b",
    "```js\na\n\nb\n```",
    "| a |\n|---|\n| 1 |",
    "> quote",
    "> [!TIP]\n> a\n> > b\nc",
    "[^1]: a\nb\n\n    c",
    "$$\nx\n$$",
    "---",
    "```markdown\n# A\n\n```js\na\n```\n\nb\n\nc\n```",
  );
  const property = fc.property(
    fc.array(blocks, { minLength: 5, maxLength: 9 }),
    fc.integer({ min: 1, max: 9 }),
    (parts, step) => {
      const text = `First.\n\n${parts.join("\n\n")}\n\nThen.\n\nEnd`;
      const parser = new StreamingMarkdown();
      for (let length = step; length < text.length; length += step) parser.parse(text.slice(0, length));
      const tokens = parser.parse(text);
      expect(tokens.map(({ type, raw }) => [type, raw])).toEqual(
        parseMarkdown(text).map(({ type, raw }) => [type, raw]),
      );
      expect(parser.parse(`${text}s`)[0]).toBe(tokens[0]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(new StreamingMarkdown().parse("So **bol", closeOpenMarkup)[0].tokens.at(-1).type).toBe("strong");
});

test("a table's cell keeps its formula's bars, and a bare link ends at Chinese punctuation", () => {
  expect(parseMarkdown("| a |\n|---|\n| \\(|x|\\)<br>b |")[0].rows[0][0].tokens).toMatchObject([
    { text: "\\vert x\\vert " },
    { type: "br" },
    { text: "b" },
  ]);
  expect(inline("见 https://a.example/b。然后")[1].href).toBe("https://a.example/b");
});

test("a cell's formula between dollars may end in a bar", () => {
  expect(parseMarkdown("| a | b |\n|-|-|\n| $|x|$ | 1 |")[0].rows[0]).toMatchObject([
    { tokens: [{ type: "math", text: "\\vert x\\vert" }] },
    { text: "1" },
  ]);
});

test("references find their footnotes, which are numbered if they have names", () => {
  const [paragraph, ...notes] = parseMarkdown(
    "A[^Why], b[^2] and [^a-z].\n[^why]: **One**\nmore\n[^2]: Two\n\n    Further\n\nAfter",
  ).filter(({ type }) => type !== "space");
  expect(paragraph.tokens.filter(({ type }) => type === "footnoteReference").map(({ mark }) => mark)).toEqual(
    ["1", "2", undefined],
  );
  expect(notes).toMatchObject([
    {
      type: "footnote",
      mark: "1",
      tokens: [{ tokens: [{ type: "strong" }, { type: "br" }, { text: "more" }] }],
    },
    { type: "footnote", mark: "2", tokens: [{ text: "Two" }, { type: "space" }, { text: "Further" }] },
    { type: "paragraph", text: "After" },
  ]);
  expect(parseMarkdown("[^7]: Seven")[0].mark).toBe("7");
  expect(htmlOf("Match [^a-z] here")).toContain("Match [^a-z] here");
});

test.each([
  ["> [!NOTE]\n> Mind this", "note", "Mind this"],
  ["> [!warning] Mind this", "warning", "Mind this"],
  ["> [!OTHER]\n> Mind this", undefined, "[!OTHER]\nMind this"],
])("the quote %j is the alert %s", (raw, alert, text) => {
  const [quote, , after] = parseMarkdown(`${raw}\n\nAfter`);
  expect([quote.raw, quote.alert, quote.tokens.at(-1).text, after.text]).toEqual([raw, alert, text, "After"]);
});

const FENCE = "```";

test.each([
  ["a labelled fence", `# Use\n\n${FENCE}sh\nnpm i\n${FENCE}\n\nMore.`],
  ["a bare fence", `Run:\n${FENCE}\nnpm i\n${FENCE}\n\nMore.`],
  ["fences in a list", `1. Run\n   ${FENCE}sh\n   a\n   ${FENCE}\n2. See\n\n${FENCE}js\nb\n${FENCE}`],
  ["another such document", `${FENCE}md\n${FENCE}js\na\n${FENCE}\n${FENCE}`],
  ["no fence", "# Plain"],
])("a markdown fence that holds %s stays one block, on the page and in an export", (_, inner) => {
  const text = `${FENCE}markdown\n${inner}\n${FENCE}\n\nAfter.\n\n${FENCE}\nlast\n${FENCE}`;
  const blocks = (source) => parseMarkdown(source).flatMap(({ text }) => text ?? []);
  expect(blocks(text)).toEqual([inner, "After.", "last"]);
  // Under another label, the fence is read by the plain rules.
  expect(blocks(selfContained(text).replace("markdown", "text"))).toEqual([inner, "After.", "last"]);
});

test.each([
  ["| a | b |\n|-|-|\n| `x|y` | z |", "⟦td⟧⟦code⟧x|y⟦/code⟧⟦/td⟧⟦td⟧z⟦/td⟧"],
  ["| a | b |\n|-|-|\n| $5 | $6 | more |", "⟦td⟧$5⟦/td⟧⟦td⟧$6 | more⟦/td⟧"],
  [`${FENCE}\n| \\(|x|\\) |\n${FENCE}`, "| \\(|x|\\) |"],
  ["Sources:\n\n[1]: https://a.example", "[1]: ⟦a⟧https://a.example⟦/a⟧"],
  ["**Note:**this", "⟦strong⟧Note:⟦/strong⟧this"],
  ["这是*「重点」*和~~旧的。~~内容", "这是⟦em⟧「重点」⟦/em⟧和⟦del⟧旧的。⟦/del⟧内容"],
  ["値は**`x`**です", "⟦strong⟧⟦code⟧x⟦/code⟧⟦/strong⟧です"],
  ["**مهم:**نص", "⟦strong⟧مهم:⟦/strong⟧نص"],
  ["[call](tel:123-4) or [get](ftp://a.example/b)", "call (tel:123-4) or get (ftp://a.example/b)"],
  ["![chart](my chart.png)", "⟦img⟧"],
])("%j shows what it means", (text, shown) =>
  expect(outlineOf(htmlOf(text), { isWefts: true })).toContain(shown),
);

test("blocks take the direction of their first letter, also around other blocks", () => {
  const html = htmlOf("- `npm` שלום\n\n- עוד\n\n> مرحبا\n\n| שם |\n|-|\n\nHello שלום");
  expect([...html.matchAll(/<(\w+) dir="(\w+)"/g)].map(([, tag, dir]) => `${tag} ${dir}`)).toEqual([
    "ul rtl",
    "p rtl",
    "p rtl",
    "blockquote rtl",
    "p rtl",
    "table rtl",
    "p ltr",
  ]);
});

test.each([
  ["./src/a%20b.ts:12:5", { path: "src/a b.ts", line: 12 }],
  ["a.ts:3", { path: "a.ts", line: 3 }],
  ["/project/a.ts#L7-L9", { path: "a.ts", line: 7 }],
  ["file:///project/100%.png", { path: "100%.png" }],
  ["docs/../README.md#usage", { path: "README.md", heading: "usage" }],
  ["#usage", undefined],
  ["javascript:1", undefined],
  ["//a.example/b.png", undefined],
])("the link %j leads to %j", (href, place) => expect(placeOf(href, "/project")).toEqual(place));

test.each([
  "app/(app)/chat/[id]/page.tsx:3",
  "pages/[[...slug]].tsx:3",
  "src/routes/+page.svelte:3",
  "docs/größe.md:3",
  "отчёт.md:3",
  "docs/设计.md:3",
  ".gitignore:2",
])("all of %j is one link", (place) => {
  expect(splitAtPlaces(`See (${place}), rows[0].id:3.`).filter(({ isPlace }) => isPlace)).toEqual([
    { text: place, isPlace: true },
  ]);
  expect(htmlOf(`See ${place}.`)).toContain(`>${place}</a>`);
});

test("path:line is a link, but a host's port and a time are not", () => {
  const text =
    "见lib/a.ts:12。 (b.test.js:3:4), Makefile:2, LICENSE:1, ci/Jenkinsfile:40, LICENSE-MIT:3, COPYING:1, GNUmakefile:5, A.PY:6. Not profile:2, driverLicense:12345, license:2024-01-01, my-readme:1, example.com:8080, 127.0.0.1:3000, localhost:80 or 12:30.";
  expect(
    splitAtPlaces(text)
      .filter(({ isPlace }) => isPlace)
      .map((piece) => piece.text),
  ).toEqual([
    "lib/a.ts:12",
    "b.test.js:3:4",
    "Makefile:2",
    "LICENSE:1",
    "ci/Jenkinsfile:40",
    "LICENSE-MIT:3",
    "COPYING:1",
    "GNUmakefile:5",
    "A.PY:6",
  ]);
});

test("an address on localhost leads to an app, without the punctuation around it", () => {
  const text =
    "See localhost:5173, (http://127.0.0.1:8000/a?b=1). Not my.localhost:80 or db@localhost:5432 but http://[::]:3000/.";
  expect(
    splitAtApps(text)
      .filter((_, index) => index % 2)
      .map(appPlaceOf),
  ).toEqual([
    { port: 5173, path: "/" },
    { port: 8000, path: "/a?b=1" },
    { port: 3000, path: "/" },
  ]);
  expect([splitAtApps(text).join(""), appPlaceOf("https://example.com/?to=localhost:80")]).toEqual([
    text,
    undefined,
  ]);
});

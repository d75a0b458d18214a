import fc from "fast-check";
import { expect, test } from "vitest";
import { usageOf } from "@/lib/protocol/usage";
import { dateGroup, formatTotals } from "./format";
import { parseMarkdown, StreamingMarkdown, safeHref } from "./markdown";
import { mcpServerOf, parseMcpJson } from "./mcp-input";
import { parsePrice, parseTokenCount } from "./numbers";
import { argumentsOf, revealed, terminalText } from "./text";

const inline = (text) => parseMarkdown(text).flatMap((block) => block.tokens ?? block);

test.each([
  "It costs $5, or $10 with tax.",
  "Prices run from $$ to $$$, so $$ is cheap.",
  "Zwischen 5 $ und 10 $, also 3~5 Tage oder 6~8.",
  "価格は$5から$10、3~5日と6~8日。",
  "2*3*4 and snake_case_name in __init__.py",
  "[^1]: A footnote",
  "<script>alert(1)</script> and <b>bold</b>",
])("%j stays as written", (text) => {
  expect(
    inline(text)
      .map((token) => (token.type === "text" ? token.text : `[${token.type}]`))
      .join(""),
  ).toBe(text);
});

test.each([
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
    "$$\nx\n$$",
    "---",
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
  expect(new StreamingMarkdown().parse("So **bol")[0].tokens.at(-1).type).toBe("strong");
});

test("terminal output loses its escape codes, and hidden characters show", () => {
  expect(terminalText("\x1b[1;31mred\x1b[0m \x1b]8;;http://x\x07link\r\n10%\r99%\n\x1b[3")).toBe(
    "red link\n99%\n",
  );
  expect(
    revealed("a\u202eb\x1b\u00a0\t é\n")
      .map(({ text }) => text)
      .join(""),
  ).toBe("aU+202EbU+001BU+00A0\t é\n");
});

test.each([
  ['{"cmd":"ls -', { cmd: "ls -" }],
  ['{"cmd":"a\\', { cmd: "a" }],
  ['{"a":1,"cm', { a: 1 }],
  ["", {}],
])("the arguments so far of %j are %j", (json, input) => expect(argumentsOf(json)).toEqual(input));

test("totals show a cost only where it is known, and chats fall into days", () => {
  const totals = { usage: usageOf({ input: 1000, output: 200 }), duration_ms: 4000, estimated: false };
  expect([formatTotals({ ...totals, cost: null }), formatTotals({ ...totals, cost: 0.0123 })]).toEqual([
    "1.2K tokens · 50 tokens/s",
    "1.2K tokens · 50 tokens/s · $0.0123",
  ]);
  const groups = ["2030-03-10T00:01", "2030-03-09T23:59", "2030-03-04T12:00", "2030-01-15T12:00"].map(
    (time) => dateGroup(time, new Date("2030-03-10T00:05")),
  );
  expect(groups).toEqual(["Today", "Yesterday", "Previous 7 days", "January 2030"]);
});

test("numbers are read as people type them, and doubtful ones not at all", () => {
  expect(["128000", "128,000", "128.000", "128 000", "128k", "１２８Ｋ"].map(parseTokenCount)).toEqual(
    Array(6).fill(128_000),
  );
  expect(["$1.25", "1,25", "0,125", "1,250", "free"].map(parsePrice)).toEqual([
    1.25,
    1.25,
    0.125,
    undefined,
    undefined,
  ]);
});

test.each([
  '{"mcpServers": {"a": {"url": "http://x/mcp"}}}',
  '\ufeff```json\n{"servers": {\n// mine\n"a": {"url": "http://x/mcp",},\n}}\n```',
  '"a": {"url": "http://x/mcp"}',
  "{“a”: {“url”: “http://x/mcp”}}",
])("MCP servers are found in %j", (pasted) =>
  expect(parseMcpJson(pasted)).toEqual({ a: { url: "http://x/mcp" } }),
);

test("an MCP form takes a command line or an address", () => {
  expect(mcpServerOf('npx -y "my server"', 'export KEY="a=b"\r\n')).toEqual({
    command: "npx",
    args: ["-y", "my server"],
    env: { KEY: "a=b" },
  });
  expect(mcpServerOf(" https://x/mcp ", "Authorization: Bearer k")).toEqual({
    url: "https://x/mcp",
    headers: { Authorization: "Bearer k" },
  });
  expect(() => parseMcpJson('{"command": "x"}')).toThrow("No named server");
});

test("a table's cell keeps its formula's bars, and a bare link ends at Chinese punctuation", () => {
  expect(parseMarkdown("| a |\n|---|\n| \\(|x|\\)<br>b |")[0].rows[0][0].tokens).toMatchObject([
    { text: "\\vert x\\vert " },
    { type: "br" },
    { text: "b" },
  ]);
  expect(inline("见 https://a.example/b。然后")[1].href).toBe("https://a.example/b");
});

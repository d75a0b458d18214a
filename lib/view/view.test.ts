import { expect, test } from "vitest";
import { excerptOf, matchesOf } from "@/lib/common/search-terms";
import { addToTotals, NO_TOTALS, usageOf } from "@/lib/protocol/usage";
import { groupChats } from "./chat-groups";
import { dateGroup, formatTotals } from "./format";
import { mcpServerOf, parseMcpJson } from "./mcp-input";
import { parsePrice, parseTokenCount } from "./numbers";
import { parseTable } from "./table";
import { revealed, terminalText } from "./text";
import { argumentsSoFar } from "./unfinished";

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
])("the arguments so far of %j are %j", (json, input) => expect(argumentsSoFar(json)).toEqual(input));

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

test("one request without prices leaves the cost of the others, with the reason", () => {
  const request = { request: usageOf({ input: 100 }), duration_ms: 0 };
  const totals = [{ ...request, cost: 0.25 }, request, { ...request, cost: 1 }].reduce(
    addToTotals,
    NO_TOTALS,
  );
  expect([totals.cost, formatTotals(totals)]).toEqual([
    null,
    "300 tokens · $1.25, plus 1 request with no known price",
  ]);
});

test("chats group as pinned, by project and by date, and projects of one name are told apart", () => {
  const chat = (title, workspace, more) => ({
    title,
    workspace,
    project: workspace ?? null,
    access: "own",
    updated_at: "2030-03-10T12:00",
    ...more,
  });
  const chats = [
    chat("a", "/x/app", { pinned: true }),
    chat("b"),
    chat("c", "/x/app"),
    chat("d", "/y/app"),
    chat("e", "/x/app"),
    chat("f", "/Today"),
    chat("g", "/x/app", { access: "view", pinned: true }),
  ];
  expect(
    groupChats(chats, new Date("2030-03-10T13:00")).map(
      ({ heading, chats }) => `${heading}: ${chats.map(({ title }) => title)}`,
    ),
  ).toEqual(["Pinned: a", "Shared with you: g", "x/app: c,e", "y/app: d", "Today: f", "Today: b"]);
});

test.each(['a,b\n1,"x, y"\n', "\ufeffa;b\r\n1;x, y\r\n\r\n", 'sep=;\r\na;b\r\n1;"x, y"', "a\tb\r1\tx, y\r"])(
  "%j is a table",
  (text) =>
    expect(parseTable(text, false)).toEqual([
      ["a", "b"],
      ["1", "x, y"],
    ]),
);

test("a match is found in the text as it is, however folding changed its length", () => {
  const text = `${"e\u0301ﬁ한😀 ".repeat(200)}Ｃａｆé\u0301 end`;
  expect(matchesOf(text, "cafe", 5).map(({ start }) => text.slice(start, start + 4))).toEqual(["Ｃａｆé"]);
  expect(excerptOf(text, "end")).toMatch(/^….{20,40} end$/u);
});

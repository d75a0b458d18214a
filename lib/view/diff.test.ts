import fc from "fast-check";
import { expect, test } from "vitest";
import { simulationRuns } from "@/lib/testing/machine";
import { diffOf } from "@/lib/tools/text/diff";
import { marksOf } from "./changed-words";
import { placeIn, promptOf } from "./comments";
import { gapsOf, numberOf, parseDiff, rowsOf } from "./diff";

const linesOf = (before, after) => parseDiff(diffOf(before, after).diff).hunks.flatMap(({ lines }) => lines);
const marked = (line) =>
  marksOf(line).map(({ type, start, length }) => `${type}:${line.content.substr(start, length)}`);

test("hunks and the gaps between them give both files, each line under its number", () => {
  const text = fc.array(fc.constantFrom("a", "b", "", "@@ x", "-- a/x", "\\", "c", "d"), {
    maxLength: 40,
    size: "max",
  });
  const property = fc.property(
    text,
    fc.nat(40),
    fc.nat(3),
    text,
    fc.boolean(),
    (old, at, removed, added, isSideBySide) => {
      const fresh = old.toSpliced(at, removed, ...added.slice(0, 3));
      const [before, after] = [old, fresh].map((lines) => lines.map((line) => `${line}\n`).join(""));
      const { hunks } = parseDiff(`--- a/x\n+++ b/x\n${diffOf(before, after).diff}\n`);
      const all = gapsOf(hunks, before).flatMap((gap, index) => [
        ...gap,
        ...rowsOf(hunks[index]?.lines ?? [], isSideBySide).flat(),
      ]);
      const numbered = (lines) => lines.map((line, index) => [index + 1, line]);
      expect(
        all.filter(({ type }) => type !== "delete").map((line) => [numberOf(line), line.content]),
      ).toEqual(numbered(fresh));
      expect(
        all
          .filter(({ type }) => type !== "insert")
          .map((line) => [line.oldLineNumber ?? line.lineNumber, line.content]),
      ).toEqual(numbered(old));
    },
  );
  fc.assert(property, simulationRuns(300));
});

test("changed words and white space are marked, and a line's ending shows only where it changed", () => {
  expect(
    linesOf('const price = format(total, "EUR");\n', 'const price = format(total, "USD");\n').map(marked),
  ).toEqual([["edit:EUR"], ["edit:USD"]]);
  expect(linesOf("last", "last  ").map(marked)).toEqual([[], ["space:  "]]);
  expect(linesOf("  a\n", "\ta\n").map(marked)).toEqual([["space:  "], ["space:\t"]]);
  expect(linesOf("one two\n", "all is new\nhere\n").flatMap(marked)).toEqual([]);
  const contents = (before, after) => linesOf(before, after).map(({ content }) => content);
  expect(contents("a\r\nb\r\nc", "a\r\nx\r\nc")).toEqual(["a", "b", "x", "c"]);
  expect(contents("a\nb\r\n", "a\nx\r\n")).toEqual(["a", "b", "x"]);
  expect(contents("a\r\nb\r\n", "a\r\nb\n")).toEqual(["a", "b\r", "b"]);
});

test("comments become one prompt in which no code ends its fence", () => {
  const comments = [
    { path: "b.md", isOld: true, from: 3, code: ["```", "x"], text: " Why? " },
    { path: "a.ts", isOld: false, from: 137, code: ["usd()"], text: "Euros" },
  ];
  expect(promptOf(comments).split("\n\n").slice(1)).toEqual([
    "a.ts, line 137:\n```\nusd()\n```\nEuros",
    "b.md, removed lines 3 to 4:\n````\n```\nx\n````\nWhy?",
  ]);
});

test("a comment follows its code to another line, unless many lines have that code", () => {
  const all = linesOf("", "new\nnew\nnew\nnew\nwanted\n");
  expect(
    [["wanted"], ["new"], ["gone"]].map((code) => placeIn(all, { isOld: false, from: 1, code })),
  ).toEqual([5, undefined, undefined]);
});

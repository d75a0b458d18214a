import fc from "fast-check";
import { expect, test } from "vitest";
import { simulationRuns } from "@/lib/testing/machine";
import { mergedByGit } from "@/lib/testing/texts";
import { mergeLines } from "./merge-lines";

const linesOf = (text) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const declared = (name) => `function ${name}() {\n  if (${name}) {\n    ${name}();\n  }\n}\n\n`;

function merged({ ours, base, theirs }) {
  const regions = mergeLines({ ours: linesOf(ours), base: linesOf(base), theirs: linesOf(theirs) });
  return regions.every(Array.isArray) ? regions.flat().join("") : undefined;
}

test("edits of code merge, or clash, as they do in git, also where equal lines leave their place open", () => {
  const base = [..."abcdef"].map(declared).join("").trimEnd();
  const edit = fc.tuple(fc.nat(35), fc.nat(3), fc.constantFrom("", "line", "function", "\n"));
  const side = (name) =>
    fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
      const lines = linesOf(base);
      for (const [index, [at, removed, added]] of edits.entries()) {
        const texts = { line: `${name}${index};\n`, function: declared(`${name}${index}`) };
        lines.splice(at, removed, texts[added] ?? added);
      }
      return lines.join("");
    });
  const results = fc
    .sample(fc.record({ ours: side("x"), base: fc.constant(base), theirs: side("y") }), simulationRuns(200))
    .map((sides) => ({ sides, own: merged(sides), git: mergedByGit(sides) }));
  expect(results.filter(({ own, git }) => own !== git)).toEqual([]);
  expect(new Set(results.map(({ git }) => typeof git))).toEqual(new Set(["string", "undefined"]));
});

test("a side that is too changed to compare clashes with changes among its own, and merges with those outside", () => {
  const lines = Array.from({ length: 5000 }, (_, index) => `${index}\n`);
  const [base, ours] = [lines, lines.toReversed()].map((some) => `first\nsecond\n${some.join("")}`);
  expect(merged({ ours, base, theirs: base.replace("first", "1st") })).toBe(ours.replace("first", "1st"));
  expect(merged({ ours, base, theirs: base.replace("\n2500\n", "\nmiddle\n") })).toBeUndefined();
});

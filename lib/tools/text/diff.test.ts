import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "@/lib/protocol/limits";
import { diffOf } from "./diff";

test("a diff turns the one text into the other", () => {
  const text = fc
    .array(fc.constantFrom("a\n", "a\n", "b\n", "\n", "c"), { maxLength: 30, size: "max" })
    .map((lines) => lines.join(""));
  fc.assert(
    fc.property(text, text, text, text, (head, old, fresh, tail) => {
      const [before, after] = [`x\n${head}${old}${tail}`, `x\n${head}${fresh}${tail}`];
      expect(applyPatch(before, `${diffOf(before, after).diff}\n`)).toBe(after);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("a small change to a huge file shows whole, and a huge change is cut and says so", () => {
  const huge = Array.from({ length: 300_000 }, (_, line) => `line ${line + 1} ${".".repeat(30)}\n`).join("");
  const small = diffOf(huge, huge.replace("line 200000 ", "changed "));
  expect([small.diff.split("\n")[0], small.diff.split("\n").length, small.truncated]).toEqual([
    "@@ -199997,7 +199997,7 @@",
    9,
    undefined,
  ]);
  const cut = diffOf(huge, "Small\n");
  expect([cut.truncated, cut.diff.endsWith("\n+Small"), cut.diff.length < LIMITS.previewChars]).toEqual([
    true,
    true,
    true,
  ]);
});

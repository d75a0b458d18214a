import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratchFolder } from "@/lib/testing/machine";
import { writeFiles } from "@/lib/testing/tool-rig";
import { failingLines } from "./failing-lines";
import { lastLines, verdictIn } from "./outputs";
import { isTestRun } from "./runs";

test.each(["tap", "spec"])(
  "of a real test run in the %s format, the failure shows and not the time",
  (reporter) => {
    const cwd = writeFiles(scratchFolder(), {
      "a.test.js": `const { test } = require("node:test"), { equal } = require("node:assert/strict");
      test("adds", () => equal(1 - 2, 3)); test("is fine", () => {});`,
    });
    const { stdout } = spawnSync(process.execPath, ["--test", `--test-reporter=${reporter}`], {
      cwd,
      encoding: "utf8",
    });
    const shown = failingLines(`${stdout}[exit code 1]`, 4).join("\n");
    expect(shown).toMatch(/^(not ok 1 -|✖) adds\n.*-1.*\[exit code 1\]$/s);
    expect(shown).not.toMatch(/duration|is fine/);
    expect(verdictIn(lastLines(stdout))).toEqual({ hasPassed: false, line: "fail 1" });
  },
);

test.each([
  [
    "a.py:3: in test\nE   assert 1 == 2\nFAILED a.py::test\n= 1 failed in 0.1s =",
    ["E   assert 1 == 2", "FAILED a.py::test"],
  ],
  ["a.ts(1,2): error TS2304: Cannot find x.\nFound 1 error.", ["a.ts(1,2): error TS2304: Cannot find x."]],
  ["one\ntwo\nthree", ["two", "three"]],
  [
    'refused\n[Call it with access "full", which asks the user.]\n[It has no key.]\n[exit code 1]',
    ["refused", "[exit code 1]"],
  ],
  ["[1, 2, 3]\n[main 12ab] Fix it.", ["[1, 2, 3]", "[main 12ab] Fix it."]],
])("the lines that matter in %j", (output, lines) => {
  expect(failingLines(output, 2)).toEqual(lines);
});

test("a test run is told from a command that only names tests", () => {
  const isTest = (cmd) =>
    isTestRun({
      name: "exec_command",
      content: JSON.stringify({ cmd }),
      status: "completed",
      verdict: {},
      output: { status: "completed" },
      ending: {},
    });
  const runs = [
    "npm test",
    "cd a && CI=1 npm run test:unit | tail",
    "node --test",
    "python -m pytest -q",
    "npx vitest run",
    "cargo test",
    "python3 -m unittest; echo $?",
    "go test ./...",
    "node sum.test.js",
    "./run-tests.sh",
  ];
  const others = [
    "cat a.test.js",
    "ls tests",
    "node --check sum.test.js",
    "npx biome check src/a.test.ts",
    "grep -r test .",
    "test -e a",
    "git add tests",
    "npm run build",
    "cd tests && ls",
    "npm install jest",
  ];
  expect([runs.filter((cmd) => !isTest(cmd)), others.filter(isTest)]).toEqual([[], []]);
});

test("a refused host is what a failed command shows, and npm's own lines if there are no others", () => {
  const npm = "npm error code E403\nnpm error 403 Forbidden\n";
  const refusal = "[The host a.test is not open, so nothing was sent to it. To ask for it, call again.]\n";
  expect(failingLines(`${npm}${refusal}[exit code 1]`, 1)).toEqual([
    "The host a.test is not open.",
    "[exit code 1]",
  ]);
  expect(failingLines(`${npm}[exit code 1]`, 1)).toEqual(["npm error code E403", "[exit code 1]"]);
});

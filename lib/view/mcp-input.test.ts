import { expect, test } from "vitest";
import { mcpTargetOf } from "./mcp-input";

test.each([
  ['--dir="my files"', "--dir=my files"],
  ["--dir='my files'", "--dir=my files"],
  ["--dir=“my files”", "--dir=my files"],
  ["--dir=my\\ files", "--dir=my files"],
  ['--json="{\\"a\\": 1}"', '--json={"a": 1}'],
  ["C:\\tools\\a.js", "C:\\tools\\a.js"],
])("%s is one argument", (typed, argument) => {
  expect(mcpTargetOf(`npx ${typed} last`)).toEqual({ command: "npx", args: [argument, "last"] });
});

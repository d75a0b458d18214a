import { expect, test } from "vitest";
import { toolRig } from "@/lib/testing/tool-rig";

const rig = await toolRig();
const normalized = (name, input) => rig.environment.normalize({ name, arguments: JSON.stringify(input) });

test.each([
  ["read_file", { file_path: "f", offset: "2", limit: " 3 " }, { file_path: "f", offset: 2, limit: 3 }],
  ["read_file", { file_path: 404, offset: null, limit: "" }, { file_path: "404" }],
  ["exec_command", { cmd: "ls", network: "False" }, { cmd: "ls", network: false }],
  ["exec_command", { cmd: "ls", network: "true" }, { cmd: "ls", network: true }],
])("%s takes %j as %j", (name, written, meant) => {
  expect(JSON.parse(normalized(name, written))).toEqual(meant);
  expect([rig.problem(name, written), normalized(name, meant)]).toEqual([undefined, undefined]);
});

test.each([
  ["exec_command", { cmd: "rm -rf build", cwd: "sub" }, 'no argument "cwd" (did you mean workdir?)'],
  ["exec_command", { command: "ls" }, "did you mean cmd?"],
  ["read_file", { filePath: "f" }, "did you mean file_path?"],
  ["run_subagent", { prompt: "Go", model: "big" }, 'no argument "model"'],
  ["read_file", JSON.parse('{"file_path": "f", "__proto__": 1}'), 'no argument "__proto__"'],
  ["read_file", { file_path: "f", offset: "two" }, "offset"],
  ["exec_command", { cmd: "ls", network: "maybe" }, "network"],
  ["readFile", {}, "Did you mean read_file?"],
])("%s refuses %j", (name, input, why) => expect(rig.problem(name, input)).toContain(why));

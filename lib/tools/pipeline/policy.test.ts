import { expect, test } from "vitest";
import { effectOf } from "../built-in";
import * as policy from "./policy";

const effect = (call) => effectOf(call, { active: true });
const offeredRules = (call) => policy.offeredRules(call.name, effect(call));
const decideAutomatically = (call, mode, rules) =>
  policy.decideAutomatically(call.name, effect(call), mode, rules);
const command = (cmd, more) => ({ name: "exec_command", arguments: JSON.stringify({ cmd, ...more }) });
const allowed = (...cmds) => cmds.flatMap((cmd) => offeredRules(command(cmd)));
const covers = (rules, cmd, more) =>
  decideAutomatically(command(cmd, more), "always-ask", rules)?.by === "rule";
const released = (command_prefix) => ({ tool: "exec_command", command_prefix, network: false });

test.each([
  ["always-ask", [undefined, undefined, undefined, undefined]],
  ["ask-writes", ["allow", "allow", undefined, undefined]],
  ["allow-all", ["allow", "allow", "allow", "allow"]],
  ["deny-all", ["deny", "deny", "deny", "deny"]],
])("the policy of %s", (mode, decisions) => {
  const names = ["read_file", "run_subagent", "write_file", "mcp__a__b"];
  expect(names.map((name) => decideAutomatically({ name, arguments: "{}" }, mode, [])?.decision)).toEqual(
    decisions,
  );
});

test.each([
  "npm test",
  " npm  test -- -t 'a; b' \"c d\"\n",
  "npm test 2>&1 | tail -20",
  "npm test && tail a || tail b; tail c 2>/dev/null",
])("rules for each part cover %j", (cmd) => expect(covers(allowed("npm test", "tail -5"), cmd)).toBe(true));

test.each([
  "npm testx",
  "npm",
  "X=1 npm test",
  "(npm test)",
  ...[
    "> f",
    "< f",
    "2>f",
    ">&f",
    "| sh",
    "; ls",
    "&& ls",
    "& ls",
    "&",
    "\nls",
    "\rls",
    "$(ls)",
    "`ls`",
    '"$(ls)"',
    "$X",
    "<(ls)",
    "'a",
    "\\'; ls \\'",
    "{a,b}",
    "&&",
    "<<E\n$(ls)\nE",
  ].map((rest) => `npm test ${rest}`),
])("a prefix rule never covers %j", (cmd) => {
  expect([covers(allowed("npm test"), cmd), covers([released("npm test")], cmd)]).toEqual([false, false]);
});

test.each([
  ["find src -name x", "find src -name x -delete"],
  ["find src -name x", "find src -delete"],
  ["rm -rf build", "rm -rf build src"],
  ["git push", "git push --force"],
  ["git diff", "git diff --output=src/a.ts"],
  ["npm test", "npm test --script-shell ./evil"],
  ["npm run lint", "npm run lint -- --fix"],
  ["npm test", "npm test -- -u"],
  ["npm run build", "npm run build -- --outDir src"],
  ["npm run db:reset-test", "npm run db:reset-test -- production"],
  ["sort a", "sort a -o b"],
  ["sh", "echo rm | sh"],
  ["cd src && ls && rm -rf build", "cd src; rm -rf build"],
])("always allowing %j doesn't cover %j", (first, second) => {
  const rules = allowed(first, "echo");
  expect([covers(rules, first), covers(rules, second)]).toEqual([true, false]);
});

test("an exact rule holds only in its own folder", () => {
  const rules = offeredRules(command("rm -rf build", { workdir: "sub/" }));
  expect([covers(rules, "rm -rf build", { workdir: "./sub" }), covers(rules, "rm -rf build")]).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["find src", "find src", true],
  ["find src", "find src -type f -name '*.ts' -mtime -2", true],
  ["find src", "find src -delete", false],
  ["find src", "find src -exec rm x ';'", false],
  ["find src", "find src -fprint a.ts", false],
  ["find src", "find lib", false],
  ["git push", "git push", true],
  ["git push", "git push --force", false],
  ["ls src", "ls src -la", true],
])("whether the prefix %j that 0.1.0 stored covers %j is %s", (prefix, cmd, isCovered) => {
  expect(covers([released(prefix)], cmd)).toBe(isCovered);
});

test("a rule never covers network that it didn't name, and doesn't beat deny-all", () => {
  const network = { network: true };
  expect(covers(allowed("npm test"), "npm test", network)).toBe(false);
  expect(covers(offeredRules(command("npm test", network)), "npm test", network)).toBe(true);
  expect(decideAutomatically(command("npm test"), "deny-all", allowed("npm test")).decision).toBe("deny");
});

test.each([
  ["git status --short", ["harmless git status"]],
  ["npm run lint -- --fix", ["none npm run lint -- --fix"]],
  ['grep "a\\|b$" src/[id] a\\ b', ["harmless grep"]],
  ["ls -la src", ["harmless ls"]],
  ["python -c 'print(1)'", ["none python -c 'print(1)'"]],
  ["sudo apt update", ["none sudo apt update"]],
  ["ls | wc", ["harmless ls", "harmless wc"]],
  ["echo $HOME", []],
])("for %j, the rules on offer are %j", (cmd, offered) => {
  expect(allowed(cmd).map((rule) => `${rule.further_arguments} ${rule.command_prefix}`)).toEqual(offered);
});

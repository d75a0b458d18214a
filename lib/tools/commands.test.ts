import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { ToolOutput } from "@/lib/engine/tool-output";
import { lacks, listenOnLoopback, markedSleep, scratchFolder } from "@/lib/testing/machine";
import { toolRig, writeFiles } from "@/lib/testing/tool-rig";
import { Sandbox } from "./commands/sandbox";
import { decideAutomatically, offeredRule } from "./policy";

const hasSandbox = !lacks("bubblewrap", (await Sandbox.detect(true)).active);
afterEach(() => vi.unstubAllEnvs());

async function shell(sandboxed) {
  const rig = await toolRig({}, { sandboxed });
  return Object.assign((cmd, input, options) => rig.run("exec_command", { cmd, ...input }, options), rig);
}

describe.each(hasSandbox ? [true, false] : [false])("commands, sandboxed: %s", (sandboxed) => {
  test("give both streams in order, whole characters, and the exit code", async () => {
    const exec = await shell(sandboxed);
    expect(await exec("echo a; echo b >&2; printf '\\303'; sleep 0.05; printf '\\251'; exit 3")).toEqual({
      status: "failed",
      output: "a\nb\né[exit code 3]",
    });
    expect(await exec.show("exec_command", { cmd: "ls" })).toEqual({
      type: "command",
      sandboxed,
      network: false,
    });
  });

  test("get only allow-listed variables", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-hush");
    const { output } = await (await shell(sandboxed))("env");
    expect(output).toContain("PATH=");
    expect(output).not.toContain("sk-hush");
  });

  test("never wait on input or on a background child, which is ended", async () => {
    const sleep = markedSleep();
    expect(await (await shell(sandboxed))(`cat; ${sleep.command} & echo done`)).toEqual({
      status: "completed",
      output: "done\n",
    });
    await expect.poll(sleep.isRunning).toBe(false);
  });

  test("lose their whole process tree to a Stop and to a timeout", async () => {
    const exec = await shell(sandboxed);
    const [child, escaped, timed] = [markedSleep(), markedSleep(), markedSleep()];
    const stopper = new AbortController();
    const run = exec(
      `${process.platform === "linux" ? "setsid" : ""} ${escaped.command} & (trap '' TERM; ${child.command})`,
      {},
      stopper,
    );
    await expect.poll(() => child.isRunning() && escaped.isRunning()).toBe(true);
    stopper.abort();
    await run;
    expect(await exec(timed.command, { timeout_ms: 200 })).toEqual({
      status: "timeout",
      output: "[Timed out after 0.2 s and was stopped.]",
    });
    await expect.poll(() => [child, escaped, timed].some(({ isRunning }) => isRunning())).toBe(false);
  });

  test("cost bounded memory for 200 MB of output, and keep the exit code", async () => {
    const exec = await shell(sandboxed);
    const output = ToolOutput.open("call", { now: () => 0 });
    const before = process.memoryUsage().heapUsed;
    let most = 0;
    const onPiece = (piece) => {
      output.write(piece);
      most = Math.max(most, process.memoryUsage().heapUsed - before);
    };
    const { output: note } = await exec("yes | head -c 200000000; exit 7", {}, { onPiece });
    expect(output.close({ status: "failed", note }).at(-1).payload.output).toMatch(
      /^y\n[\s\S]*199,950,\d+ characters omitted[\s\S]*y\n\[exit code 7\]$/,
    );
    expect(most).toBeLessThan(100e6);
  });
});

describe.runIf(hasSandbox)("the sandbox", () => {
  test("lets a command write only to the workspace, and see only toolchains of the home folder", async () => {
    const home = writeFiles(scratchFolder(), {
      ".ssh/key": "hush",
      "tool/lib/data": "toolchain",
      "tool/bin/x": "",
      "tool/credentials": "hush",
    });
    vi.stubEnv("HOME", home);
    vi.stubEnv("PATH", `${home}/tool/bin:${process.env.PATH}`);
    const exec = await shell(true);
    const { output } = await exec(
      "touch made ~/left ~/tool/lib/left; test -w /usr/bin && echo writable; cat ~/tool/lib/data ~/.ssh/key ~/tool/credentials; node -p 6*7",
    );
    expect(output).toMatch(/toolchain[\s\S]*42/);
    expect(output).not.toMatch(/hush|writable/);
    expect(
      [join(exec.root, "made"), join(home, "left"), join(home, "tool/lib/left")].map((path) =>
        existsSync(path),
      ),
    ).toEqual([true, false, false]);
  });

  test("hides Weft's data inside the workspace, and it can't be uncovered", async () => {
    const exec = await shell(true);
    await exec("mv deep moved; mv .env env; rm -rf deep/data/*");
    expect((await exec("grep -r hush . ; echo searched")).output).not.toContain("hush");
    expect(existsSync(join(exec.root, "deep/data/secret"))).toBe(true);
  });

  test("gives the network only to a call that asks for it", async () => {
    const server = createServer((_, response) => response.end("reached"));
    const cmd = `node -e "fetch('http://127.0.0.1:${await listenOnLoopback(server)}').then((r) => r.text(), () => 'cut off').then(console.log)"`;
    const exec = await shell(true);
    expect([(await exec(cmd)).output, (await exec(cmd, { network: true })).output]).toEqual([
      "cut off\n",
      "reached\n",
    ]);
    server.close();
  });
});

describe("the policy", () => {
  const command = (cmd, network) => ({ name: "exec_command", arguments: JSON.stringify({ cmd, network }) });
  const rule = offeredRule(command("npm test"));

  test.each([
    ["always-ask", [undefined, undefined, undefined, undefined]],
    ["ask-writes", ["allow", "allow", undefined, undefined]],
    ["allow-all", ["allow", "allow", "allow", "allow"]],
    ["deny-all", ["deny", "deny", "deny", "deny"]],
  ])("of %s", (mode, decisions) => {
    expect(
      ["read_file", "run_subagent", "write_file", "mcp__a__b"].map(
        (name) => decideAutomatically({ name }, mode, [])?.decision,
      ),
    ).toEqual(decisions);
  });

  test.each(["npm test", " npm  test -- -t 'a; b' \"c d\"\n"])("a prefix rule covers %j", (cmd) => {
    expect(decideAutomatically(command(cmd), "always-ask", [rule])).toEqual({
      decision: "allow",
      by: "rule",
    });
  });

  test.each([
    "npm testx",
    "npm",
    "X=1 npm test",
    ...[
      "> f",
      "< f",
      "2>&1",
      "| sh",
      "; ls",
      "&& ls",
      "& ls",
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
    ].map((rest) => `npm test ${rest}`),
  ])("a prefix rule never covers %j", (cmd) =>
    expect(decideAutomatically(command(cmd), "ask-writes", [rule])).toBeUndefined(),
  );

  test("a rule never covers network that it didn't name, and doesn't beat deny-all", () => {
    expect(decideAutomatically(command("npm test", true), "ask-writes", [rule])).toBeUndefined();
    expect(
      decideAutomatically(command("npm test", true), "ask-writes", [offeredRule(command("npm test", true))])
        .by,
    ).toBe("rule");
    expect(decideAutomatically(command("npm test"), "deny-all", [rule]).decision).toBe("deny");
  });

  test.each([
    ["git status --short", "git status"],
    ["npm run lint -- --fix", "npm run lint"],
    ["ls -la src", "ls"],
    ["python -c 'print(1)'", "python -c 'print(1)'"],
    ["sudo apt update", "sudo apt update"],
    ["ls | wc", undefined],
  ])("for %j, the prefix on offer is %j", (cmd, prefix) =>
    expect(offeredRule(command(cmd))?.command_prefix).toBe(prefix),
  );
});

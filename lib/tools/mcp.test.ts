import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { everythingOverStdio, startEverythingOverHttp, unrulyServer } from "@/lib/testing/mcp-servers";
import { toolRig } from "@/lib/testing/tool-rig";
import { McpPool } from "./mcp/pool";

afterEach(() => vi.unstubAllEnvs());

async function rigWith(servers, change = (tool) => tool) {
  const pool = new McpPool();
  onTestFinished(() => pool.close());
  const tools = await pool.sync(new Map(Object.entries(servers)));
  return {
    pool,
    names: tools.map(({ definition }) => definition.name),
    ...(await toolRig({}, { extraTools: tools.map(change) })),
  };
}

test.each(["stdio", "Streamable HTTP"])("the reference server's tools work over %s", async (transport) => {
  const http = transport === "stdio" ? undefined : await startEverythingOverHttp();
  onTestFinished(() => http?.stop());
  const rig = await rigWith({ all: http ? { url: http.url } : everythingOverStdio });
  expect(await rig.run("mcp__all__get-sum", { a: 2, b: 3 })).toEqual({
    status: "completed",
    output: expect.stringContaining("5"),
  });
  expect((await rig.run("mcp__all__get-tiny-image", {})).output).toContain("[image of type image/png");
  expect(rig.problem("mcp__all__get-sum", { a: "two" })).toContain("Invalid arguments");
});

test("a server gets its own variables and none of Weft's", async () => {
  vi.stubEnv("WEFT_SECRET", "hush");
  const { output } = await (await rigWith({ all: { ...everythingOverStdio, env: { MINE: "given" } } })).run(
    "mcp__all__get-env",
    {},
  );
  expect([output.includes("given"), output.includes("hush")]).toEqual([true, false]);
});

test("a server that is missing, crashes, hangs or returns rubbish fails only its call", async () => {
  const hurried = (tool) =>
    tool.definition.name.endsWith("hang") ? { ...tool, timeoutMs: () => 100 } : tool;
  const rig = await rigWith({ missing: { command: "/no/such/program" }, bad: unrulyServer }, hurried);
  expect(rig.pool.get("missing")).toMatchObject({
    status: "failed",
    error: expect.stringContaining("ENOENT"),
  });
  const statuses = [];
  for (const name of rig.names) statuses.push((await rig.run(name, {})).status);
  expect(statuses).toEqual(["failed", "failed", "timeout", "completed"]);
  expect(rig.names.at(-1)).toMatch(/^mcp__bad__fine_tool_\w{8}$/);
});

test("a server that won't start is quoted, without its secrets", async () => {
  const script =
    'console.error("Bad token", process.env.TOKEN); process.stdin.once("data", () => process.exit(1))';
  const { pool } = await rigWith({
    shy: { command: process.execPath, args: ["-e", script], env: { TOKEN: "very-secret" } },
  });
  expect(pool.get("shy").error).toMatch(/It said: Bad token \[secret\]$/);
});

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { freshInstallation } from "@/lib/testing/databases";
import { oddServer } from "@/lib/testing/mcp-servers";
import { call } from "@/lib/testing/mock-provider";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";
import { payloads, poll } from "../support/api-client";
import { expect, test } from "../support/fixtures";

test("a wrong method gets a 405 that names the right ones", async ({ api }) => {
  const { status, headers, json } = await api.call("PUT", "/api/sessions");
  expect([status, headers.get("allow"), json.error.code]).toEqual([
    405,
    "GET, HEAD, OPTIONS, POST",
    "method_not_allowed",
  ]);
});

test("custom headers are sealed, kept over an edit, and stay with their server", async ({
  api,
  provider,
}) => {
  const connection = { name: "gateway", api: "openai-chat", base_url: provider.url };
  await api.ok("POST", "/api/providers", {
    ...connection,
    headers: { "X-A": "hush-a", "X-B": "b" },
    models: [{ id: "m" }],
  });
  const changed = await api.ok("PATCH", "/api/providers/gateway", { headers: { "x-b": null } });
  expect([changed.provider.header_names, JSON.stringify(changed).includes("hush")]).toEqual([["X-A"], false]);

  await api.ok("POST", "/api/probes/reply", { ...connection, model_id: "m" });
  const { headers, tools, messages } = provider.requests.at(-1);
  expect([headers["x-a"], headers["x-b"], tools.length, messages[0].role]).toEqual([
    "hush-a",
    undefined,
    12,
    "system",
  ]);
  expect(
    (await api.call("PATCH", "/api/providers/gateway", { base_url: "http://127.0.0.1:1" })).json.error.code,
  ).toBe("key_required");
  expect(
    (await api.call("PATCH", "/api/providers/gateway", { headers: { "X-A": "a\r\nX-C: c" } })).json.error
      .message,
  ).toContain("line break");
  await api.ok("DELETE", "/api/providers/gateway");
});

test("an image goes scaled down, and once rejected is sent no more", async ({ api, provider }) => {
  const chat = await api.chat();
  const png = await sharp({ create: { width: 4000, height: 2000, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
  const rejection = [{ status: 400, message: "Could not process image" }];
  provider.script("Look", rejection, rejection, ["Fine."], ["Still fine."]);
  await chat.ok("POST", "/tasks", {
    input: [
      { type: "attachment", name: "a.png", data: png.toString("base64") },
      { type: "text", text: "Look" },
    ],
  });
  await chat.idle();
  await chat.run("Look on");
  const messages = await chat.run("Look on");
  const images = provider.requests.map((request) => /base64,([^"]+)/.exec(JSON.stringify(request))?.[1]);
  expect(images.map(Boolean)).toEqual([true, true, false, false]);
  expect((await sharp(Buffer.from(images[0], "base64")).metadata()).width).toBe(1568);
  expect(payloads(messages, "text").flatMap(({ notice }) => notice ?? [])).toEqual(["image_left_out"]);
});

test("what a person changes between tasks, or while a diff waits, survives Allow all", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const file = join(writeFiles(chat.workspace, { f: "a\n" }), "f");
  const write = (file_path) => [call("write_file", { file_path, content: "new" })];
  await chat.run(provider.script("Read", [call("read_file", { file_path: "f" })], ["Read."]));
  appendFileSync(file, "mine\n");
  await chat.send(provider.script("Write", write("g"), write("f"), ["Done."]));
  await chat.pending();
  writeFiles(chat.workspace, { g: "mine" });
  await chat.ok("PATCH", "", { approval_mode: "allow-all" });
  const outputs = payloads(await chat.idle(), "tool_call_output").map(({ output }) => output);
  expect(outputs.slice(1)).toEqual(
    ["shown the diff", "since you last read it"].map((why) => expect.stringContaining(why)),
  );
  expect([readFileSync(file, "utf8"), readFileSync(join(chat.workspace, "g"), "utf8")]).toEqual([
    "a\nmine\n",
    "mine",
  ]);
});

test("after a restart without the sandbox, a waiting card no longer says sandboxed", async ({
  spawnServer,
  provider,
}) => {
  test.skip(!(await hasSandbox()));
  const server = await spawnServer({ ...(await freshInstallation("embedded")) });
  const chat = await server.api.chat();
  await chat.send(provider.script("Wait", [call("exec_command", { cmd: "echo ran" })], ["Done."]));
  const sandboxed = async () => (await chat.history()).approvals.map(({ preview }) => preview.sandboxed);
  await poll(sandboxed).toEqual([true]);
  await poll(async () => payloads((await chat.history()).messages, "request_end")).toHaveLength(1);
  await server.stop();
  server.variables.WEFT_SANDBOX = "off";
  await server.restart();
  await poll(sandboxed).toEqual([false]);
  await chat.approve();
  expect(payloads(await chat.idle(), "tool_call_output")[0].output).toBe("ran\n");
});

test("a task takes up new MCP tools, and a removed server loses its rules and isn't started by an approval", async ({
  startServer,
  provider,
}) => {
  // Other tests leave rules on the shared server.
  const { api } = await startServer(await freshInstallation());
  await api.ok("POST", "/api/mcp-servers", { mcpServers: { odd: oddServer } });
  const chat = await api.chat();
  await chat.send(
    provider.script("Grow", [call("mcp__odd__grow", {})], [call("mcp__odd__structured", {})], ["Done."]),
  );
  const first = await chat.pending();
  await chat.ok("POST", `/approvals/${first}`, { decision: "allow", remember: "all" });
  await poll(() => chat.pending()).not.toBe(first);
  expect(JSON.stringify(provider.requests[1].tools)).toContain("mcp__odd__grown");

  await api.ok("DELETE", "/api/mcp-servers/odd");
  expect((await api.ok("GET", "/api/rules")).rules).toEqual([]);
  await chat.approve();
  expect(payloads(await chat.idle(), "tool_call_output")[1].output).toContain("has been removed");
});

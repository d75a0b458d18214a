import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { freshInstallation } from "@/lib/testing/databases";
import { markedSleep, scratchFolder } from "@/lib/testing/machine";
import { everythingOverStdio } from "@/lib/testing/mcp-servers";
import { COMPACTION, call, gate } from "@/lib/testing/mock-provider";
import { pdfOf } from "@/lib/testing/pdf";
import { writeFiles } from "@/lib/testing/tool-rig";
import { ChatApi, payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";

const outputs = (messages) => payloads(messages, "tool_call_output");
const lastSent = (provider) => JSON.stringify(provider.requests.at(-1).messages.slice(1));

async function compact(chat, provider) {
  provider.script(COMPACTION, ["Short."]);
  await chat.ok("POST", "/compact");
  await chat.idle();
}

test("the system prompt and the built-in tools stay under 10,000 characters", async ({ api, provider }) => {
  const { system_prompt, tools } = payloads(await (await api.chat()).run("Hello"), "session_meta")[0];
  const sent = provider.requests.at(-1).tools;
  expect(tools).toHaveLength((await api.ok("GET", "/api/settings")).why_no_browser ? 11 : 12);
  for (const form of [tools, sent])
    expect(system_prompt.length + JSON.stringify(form).length).toBeLessThan(10_000);
});

test("a checklist runs unasked, and survives a compaction and a fork until it is done", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "always-ask" });
  const todos = [{ text: "Dig the well", status: "in_progress" }];
  await chat.run(provider.script("Plan", [call("update_todos", { todos })]));
  for (const prompt of ["Next", "Further"]) {
    await compact(chat, provider);
    await chat.run(prompt);
    expect(lastSent(provider)).toContain("- (in_progress) Dig the well");
  }
  expect((await chat.ok("GET", "/messages?limit=1")).todos).toEqual(todos);
  expect((await new ChatApi(api, (await chat.ok("POST", "/fork", {})).session.id).history()).todos).toEqual(
    todos,
  );
  await chat.run(
    provider.script("Finish", [call("update_todos", { todos: [{ ...todos[0], status: "done" }] })]),
  );
  expect((await chat.history()).todos).toHaveLength(1);
  await chat.run("Something else");
  expect((await chat.history()).todos).toBeUndefined();
});

test("a question waits across a restart, can be skipped, and in allow-all isn't asked", async ({
  spawnServer,
  startServer,
  provider,
}) => {
  const variables = await freshInstallation("embedded");
  const before = await spawnServer(variables);
  const first = await before.api.chat({ approval_mode: "auto" });
  const ask = [call("ask_user", { question: "Which?", options: ["A", "B"] })];
  await first.send(
    provider.script("Ask", ask, ask, [call("exec_command", { cmd: "true", network: true })], ask),
  );
  const id = await first.pending();
  await before.stop();
  const { api } = await startServer(variables);
  const chat = first.through(api);
  expect((await api.ok("GET", "/api/approvals")).approvals[0].request.rules).toEqual([]);
  await chat.ok("POST", `/approvals/${id}`, { decision: "allow", answer: " B " });
  const next = async (count) => {
    await poll(async () => outputs((await chat.history()).messages)).toHaveLength(count);
    return `/approvals/${await chat.pending()}`;
  };
  await chat.ok("POST", await next(1), { decision: "deny" });
  expect((await chat.call("POST", await next(2), { decision: "allow", answer: "B" })).status).toBe(400);
  await chat.ok("PATCH", "", { approval_mode: "allow-all" });
  expect(outputs(await chat.idle()).map(({ output }) => output)).toEqual([
    "B",
    expect.stringContaining("denied"),
    "[no output]",
    expect.stringContaining("Decide yourself"),
  ]);
});

test("one call or subagent stops alone, and a subagent that doesn't finish gives what it found", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all", max_turns: 2 });
  const [sleep, patient] = [markedSleep(), gate()];
  const look = (word) => [`Seen ${word}.`, call("exec_command", { cmd: `echo found-$((1))-${word}` })];
  provider.script("Stuck", look("a"), ["Half a thought", never()]);
  provider.script("Failing", look("b"), [{ status: 400, message: "No luck" }]);
  provider.script("Endless", look("c"), look("d"));
  provider.script("Patient", [patient, "Whole."]);
  const children = ["Stuck", "Failing", "Endless", "Patient"].map((prompt) =>
    call("run_subagent", { prompt }),
  );
  const live = await chat.watch();
  await chat.send(
    provider.script(
      "Many",
      [call("exec_command", { cmd: `echo begun; ${sleep.command}` }), ...children],
      ["Went on."],
    ),
  );
  await live.until("Half a thought");
  await poll(sleep.isRunning).toBe(true);
  const own = (messages, type) =>
    payloads(
      messages.filter(({ origin }) => !origin),
      type,
    );
  const ids = own((await chat.history()).messages, "tool_call").map(({ tool_call_id }) => tool_call_id);
  for (const tool_call_id of ids.slice(0, 2))
    expect((await chat.call("POST", "/abort", { tool_call_id })).status).toBe(202);
  await poll(async () => own((await chat.history()).messages, "tool_call_output")).toHaveLength(4);
  expect((await chat.call("POST", "/abort", { tool_call_id: ids[0] })).status).toBe(204);
  expect((await chat.call("POST", "/abort", { tool_call_id: "other" })).status).toBe(404);
  patient.open();

  const messages = await chat.idle();
  const results = ids.map((id) =>
    own(messages, "tool_call_output").find(({ tool_call_id }) => tool_call_id === id),
  );
  expect(results.map(({ stop_reason, output }) => `${stop_reason} ${output}`)).toEqual(
    [
      /^aborted begun\n/,
      /^aborted .*Seen a\..*found-1-a.*Half a thought/s,
      /^failed .*found-1-b.*No luck/s,
      /^failed .*found-1-d.*2 turns/s,
      /^completed Whole\.$/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect([own(messages, "text").at(-1).text, own(messages, "abort"), sleep.isRunning()]).toEqual([
    "Went on.",
    [],
    false,
  ]);
});

test("max_cost counts subagents and holds over a restart, starts anew with each task, and says when there are no prices", async ({
  spawnServer,
  startServer,
  provider,
}) => {
  const variables = await freshInstallation("embedded");
  const before = await spawnServer(variables);
  expect((await before.api.ok("PATCH", "/api/settings", { max_cost: 3.5 })).max_cost_warning).toContain(
    "no prices",
  );
  expect((await before.api.ok("POST", "/api/sessions", {})).warning).toContain("no prices");
  // Each reply has 100 input tokens, and so costs $1.
  const models = [{ id: "m", prices: { input: 10_000, output: 0 } }];
  await before.api.ok("POST", "/api/providers", {
    name: "priced",
    api: "openai-chat",
    base_url: provider.url,
    models,
  });
  const first = await before.api.chat({ provider: "priced" });
  expect(await first.ok("GET", "")).toMatchObject({ session: { max_cost: 3.5 }, warning: null });
  const list = [call("search_files", { glob: "*" })];
  provider.script("Helper", list, ["Done"]);
  await first.send(
    provider.script(
      "Spend",
      [call("run_subagent", { prompt: "Helper" })],
      [call("exec_command", { cmd: "true" })],
    ),
  );
  await first.pending();
  await poll(async () => (await first.history()).totals.cost).toBe(4);
  await before.stop();
  const chat = first.through((await startServer(variables)).api);
  await chat.approve();
  expect((await chat.idle()).at(-1).payload).toMatchObject({
    notice: "max_cost",
    text: expect.stringContaining("$3.5"),
  });
  expect(payloads(await chat.run(provider.script("Continue", list, ["Finished"])), "text").at(-1).text).toBe(
    "Finished",
  );
});

test("pictures from read_file and MCP reach the model as they were, in a fork too, and an attached PDF reads", async ({
  startServer,
  provider,
}) => {
  const { api } = await startServer(await freshInstallation());
  await api.ok("POST", "/api/mcp-servers", { mcpServers: { all: everythingOverStdio } });
  const chat = await api.chat({ approval_mode: "allow-all" });
  const png = await sharp({ create: { width: 9, height: 9, channels: 3, background: "teal" } })
    .png()
    .toBuffer();
  writeFiles(chat.workspace, { "chart.dat": png });
  const looked = await chat.run(
    provider.script("Look", [
      call("read_file", { file_path: "chart.dat" }),
      call("mcp__all__get-tiny-image", {}),
    ]),
  );
  expect(outputs(looked).map(({ images }) => images.length)).toEqual([1, 1]);
  rmSync(join(chat.workspace, "chart.dat"));
  const fork = new ChatApi(api, (await chat.ok("POST", "/fork", {})).session.id);
  await chat.ok("DELETE", "");
  await fork.run("Again");
  expect(lastSent(provider).match(/data:image\/png;base64,/g)).toHaveLength(2);
  expect(lastSent(provider)).toContain(png.toString("base64"));

  await fork.ok("POST", "/tasks", {
    input: [{ type: "attachment", name: "paper.pdf", data: pdfOf(["Abstract"]).toString("base64") }],
  });
  const [{ path }] = payloads(await fork.idle(), "attachment");
  expect(
    outputs(await fork.run(provider.script("Read it", [call("read_file", { file_path: path })]))).at(-1)
      .output,
  ).toContain("Abstract");
});

test("a prompt stores its date, branch and skill; a folder's AGENTS.md comes once for each summary", async ({
  startServer,
  provider,
}) => {
  const variables = await freshInstallation();
  writeFiles(variables.WEFT_DATA_DIR, {
    "skills/greet/SKILL.md": "---\nname: greet\ndescription: Greets.\n---\nRun hello.sh.",
    "skills/greet/hello.sh": "echo from the skill",
    "skills/bad/SKILL.md": "Nothing",
  });
  const { api } = await startServer(variables);
  const workspace = writeFiles(scratchFolder(), { "lib/AGENTS.md": "Use tabs here.", "lib/deep/a": "a" });
  execFileSync("git", ["init", "-qb", "trunk", workspace]);
  const chat = await api.chat({ workspace, approval_mode: "allow-all" });
  const [bad, greet] = (await chat.ok("GET", "/skills")).skills;
  expect([bad.problem, greet.description]).toEqual([expect.stringContaining("frontmatter"), "Greets."]);

  const read = call("read_file", { file_path: "lib/deep/a" });
  const script = call("exec_command", { cmd: `sh ${greet.folder}/hello.sh` });
  const messages = await chat.run(provider.script("/greet Bo", [read, read], [script]));
  expect(provider.requests[0].messages.at(-1).content).toMatch(
    /^\[Today is \d{4}-\d\d-\d\d\. The git branch is "trunk"\.\].*Run hello\.sh\..*\/greet Bo$/s,
  );
  expect(payloads(messages, "text")[0]).toMatchObject({
    text: "/greet Bo",
    sent: { branch: "trunk" },
    skill: { name: "greet" },
  });
  expect(outputs(messages).map(({ output }) => output)).toEqual(["1\ta", "1\ta", "from the skill\n"]);
  expect(lastSent(provider).match(/Use tabs here/g)).toHaveLength(1);

  const earlier = provider.requests.at(-1).messages;
  execFileSync("git", ["-C", workspace, "checkout", "-qb", "topic"]);
  await chat.run("Later");
  expect(provider.requests.at(-1).messages.slice(0, earlier.length)).toEqual(earlier);
  expect(provider.requests.at(-1).messages.at(-1).content).toContain('"topic"');
  await compact(chat, provider);
  await chat.run(provider.script("Anew", [read]));
  expect(lastSent(provider).match(/Use tabs here/g)).toHaveLength(1);
});

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import sharp from "sharp";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { everythingOverStdio } from "@/lib/testing/mcp-servers";
import { call } from "@/lib/testing/mock-provider";
import { weftCommand } from "@/lib/testing/server";
import { writeFiles } from "@/lib/testing/tool-rig";
import { Api, ChatApi, payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";
import { codeOf, join, refusal, share, stranger } from "../support/people";
import { exec, runTask } from "../support/undo";

const photo = () =>
  sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } })
    .withExif({ IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 3230/100" } })
    .jpeg()
    .toBuffer();

test("a share to view gives the pictures in replies and no other file, and a link no line around an edit", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  writeFiles(chat.workspace, {
    ".env": "A=hush\nPORT=1\nB=hush\n",
    "chart.jpg": await photo(),
    "private.jpg": await photo(),
  });
  const edit = call("edit_file", { file_path: ".env", old_string: "PORT=1", new_string: "PORT=2" });
  await runTask(chat, provider, [edit], ["See ![it](chart.jpg)"]);
  const viewer = await join(api, "Viewer");
  await share(chat, viewer, "view");
  const viewed = chat.through(viewer);
  for (const route of [
    "files?",
    "files/content?path=.env",
    "files/preview?path=.env",
    "files/page?path=.env",
    "files/find?q=e",
    "changes/diff?path=.env",
    "files/image?path=private.jpg",
  ])
    expect([route, ...refusal(await viewed.call("GET", `/${route}`))]).toEqual([route, 403, "view_only"]);
  expect((await viewed.call("GET", "/files/image?path=chart.jpg")).status).toBe(200);

  const link = (await chat.ok("POST", "/shares", {})).share;
  const { text, json } = await stranger(api).call("GET", `/api/links/${codeOf(link)}/messages`);
  expect([text.includes("hush"), payloads(json.messages, "tool_call_output")[0].diff]).toEqual([
    false,
    "@@ -2,1 +2,1 @@\n-PORT=1\n+PORT=2",
  ]);
});

test("a photo reaches neither the provider nor a link's reader with its position", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const data = await photo();
  await chat.ok("POST", "/tasks", {
    input: [{ type: "attachment", name: "a.jpg", data: data.toString("base64") }],
  });
  const [{ attachment_id }] = payloads(await chat.idle(), "attachment");
  const sent = Buffer.from(/base64,([^"]+)/.exec(JSON.stringify(provider.requests.at(-1)))[1], "base64");
  const link = (await chat.ok("POST", "/shares", {})).share;
  const shown = await (
    await fetch(`${api.url}/api/links/${codeOf(link)}/attachments/${attachment_id}`)
  ).arrayBuffer();
  const found = await Promise.all([data, sent, shown].map((bytes) => sharp(bytes).metadata()));
  expect(found.map(({ exif, width }) => [Boolean(exif), width])).toEqual([
    [true, 8],
    [false, 8],
    [false, 8],
  ]);
});

test("a colleague's prompt that is regenerated stays theirs, with their limits, also beside the owner's steer", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const colleague = await join(api, "Colleague");
  await share(chat, colleague, "work");
  await chat.through(colleague).send(provider.script("Go online", ["Thinking", never()]));
  await poll(() => provider.requestsWith("Go online")).toHaveLength(1);
  await chat.ok("POST", "/abort");
  await chat.idle();
  const prompts = (await chat.run("Yes, do"))
    .filter(({ payload }) => payload.role === "user")
    .map(({ id }) => id);
  provider.script("Go online", [exec("true", { network: true })]);
  const { session } = await chat.ok("POST", "/fork", {
    before: prompts[0],
    as_version: true,
    resend: prompts,
  });
  const messages = await new ChatApi(api, session.id).idle();
  expect([payloads(messages, "text").slice(0, 2), payloads(messages, "tool_call_output")]).toMatchObject([
    [
      { text: "Go online", user: { name: "Colleague" } },
      { text: "Yes, do", user: { name: "Owner" } },
    ],
    [{ code: "not_permitted" }],
  ]);

  const refused = await chat.call("POST", "/fork", {
    before: prompts[0],
    as_version: true,
    input: [{ type: "text", text: " " }],
  });
  expect([refused.status, (await chat.ok("GET", "/versions")).prompts[0].session_ids.length]).toEqual([
    400, 2,
  ]);
});

test("an MCP server's secrets are variables however they are given, and its rules and switches are its own", async ({
  api,
  provider,
}) => {
  const { command, args } = everythingOverStdio;
  const save = (mcpServers) => api.call("POST", "/api/mcp-servers", { mcpServers });
  const envFile = joinPath(scratchFolder(), "vars");
  writeFileSync(envFile, '\ufeffFIRST=from-file\r\nKEY="two\r\nlines"\r\n', "utf16le");
  const saved = await save({
    typed: { command: "TOKEN=hush-one", args: ["OTHER=hush-two", command, ...args], envFile },
    line: { command: 'TOKEN="hush three" missing-program x.js' },
  });
  expect([
    saved.text.includes("hush"),
    saved.json.servers.flatMap(({ secret_names }) => secret_names).sort(),
  ]).toEqual([false, ["OTHER", "TOKEN", "TOKEN"]]);
  const chat = await api.chat();
  await chat.send(provider.script("Show", [call("mcp__typed__get-env", {})]));
  await chat.ok("POST", `/approvals/${await chat.pending()}`, { decision: "allow", remember: "all" });
  const messages = await chat.idle();
  expect(JSON.parse(payloads(messages, "tool_call_output")[0].output)).toMatchObject({
    TOKEN: "hush-one",
    FIRST: "from-file",
    KEY: "two\nlines",
  });
  expect(JSON.stringify(payloads(messages, "text"))).not.toContain("hush");

  const change = (changes) => api.ok("PATCH", "/api/mcp-servers/typed", changes);
  const rules = async () => (await api.ok("GET", "/api/rules")).rules.length;
  await Promise.all([change({ tools: { echo: false } }), change({ tools: { "get-sum": false } })]);
  const { listed_tools } = (await change({ env: { TOKEN: "new" } })).servers.find(
    ({ name }) => name === "typed",
  );
  expect([
    listed_tools.filter(({ enabled, problem }) => !enabled && !problem).map(({ name }) => name),
    await rules(),
  ]).toEqual([["echo", "get-sum"], 1]);
  await save({ typed: { command: "another-program" } });
  expect(await rules()).toBe(0);
  for (const name of ["typed", "line"]) await api.ok("DELETE", `/api/mcp-servers/${name}`);
});

for (const kind of DATABASES) {
  test(`a restore on ${kind} revives no right and repeats no command, and elsewhere says what came back and keeps a locked key`, async ({
    startServer,
    provider,
  }) => {
    const { api, variables } = await startServer(await freshInstallation(kind));
    const [member, leaver] = [await join(api, "Member"), await join(api, "Leaver")];
    const [kept, revoked] = await Promise.all(
      ["kept", "revoked"].map(async (name) => (await member.ok("POST", "/api/tokens", { name })).token),
    );
    const { invite } = await api.ok("POST", "/api/invites", { role: "admin" });
    const stored = {
      name: "stored",
      api: "openai-chat",
      base_url: provider.url,
      api_key: "sk-kept",
      models: [{ id: "m" }],
    };
    await api.ok("POST", "/api/providers", stored);
    const chat = await api.chat({ approval_mode: "allow-all" });
    const shares = [await share(chat, member, "work"), (await chat.ok("POST", "/shares", {})).share];
    await chat.send(provider.script("Count", ["About to", never()], [exec("touch ran")]));
    await chat.send("Queued", { when_busy: "queue" });
    await poll(() => provider.requestsWith("Count")).toHaveLength(1);
    const file = joinPath(scratchFolder(), "backup.jsonl.gz");
    await weftCommand(["backup", file], variables);

    await member.ok("DELETE", `/api/tokens/${revoked.id}`);
    await api.ok("DELETE", `/api/invites/${invite.id}`);
    for (const { id } of shares) await chat.ok("DELETE", `/shares/${id}`);
    await leaver.limit({ disabled: true });
    expect((await weftCommand(["restore", file], variables)).output).toContain("5 of its tokens");
    const statusOf = async ({ secret }) =>
      (await new Api(api.url, { authorization: `Bearer ${secret}` }).call("GET", "/api/me")).status;
    expect([
      await statusOf(kept),
      await statusOf(revoked),
      (await api.ok("GET", "/api/invites")).invites,
      (await chat.ok("GET", "/shares")).shares,
      refusal(await leaver.call("GET", "/api/me")),
    ]).toEqual([200, 401, [], [], [401, "account_disabled"]]);
    expect([
      (await chat.idle()).at(-1).payload.notice,
      (await chat.ok("GET", "")).waiting_prompts[0].status,
      existsSync(joinPath(chat.workspace, "ran")),
    ]).toEqual(["restored", "returned", false]);

    const elsewhere = await freshInstallation(kind);
    expect((await weftCommand(["restore", file], elsewhere)).output).toContain(
      "2 accounts, 2 tokens, 1 open invite or reset link, 1 share, 1 public link",
    );
    const moved = await startServer(elsewhere);
    const priced = await moved.api.ok("PATCH", "/api/providers/stored", {
      models: [{ id: "m", prices: { input: 1, output: 1 } }],
    });
    expect(priced.provider).toMatchObject({ locked: true, has_key: false });
    await moved.stop("SIGTERM");
    const unlocked = await startServer({
      ...elsewhere,
      WEFT_SECRET: readFileSync(joinPath(variables.WEFT_DATA_DIR, "secret"), "utf8"),
    });
    await (await unlocked.api.chat({ provider: "stored" })).run("Hello");
    expect(provider.requests.at(-1).headers.authorization).toBe("Bearer sk-kept");
  });
}

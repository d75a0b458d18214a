import { writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import sharp from "sharp";
import { call, gate } from "@/lib/testing/mock-provider";
import { ChatApi, payloads, poll } from "../support/api-client";
import { expect, never } from "../support/fixtures";
import { codeOf, join, refusal, share, stranger, test } from "../support/people";

const titles = async (api) => (await api.ok("GET", "/api/sessions")).sessions.map(({ title }) => title);

test("a colleague watches live, or also sends, approves and stops under their own name", async ({
  owner,
  provider,
}) => {
  const [ada, bo] = [await join(owner, "Ada"), await join(owner, "Bo")];
  const chat = await ada.chat({ title: "Together" });
  const bos = chat.through(bo);
  const news = await bo.watchShared();
  const made = await chat.call("POST", "/shares", { user_id: bo.user.id, access: "view" });
  expect([made.status, made.json.share.url]).toEqual([201, expect.stringContaining(`/chat/${chat.id}`)]);
  await poll(() => JSON.stringify(news.events)).toContain(chat.id);
  expect(await titles(bo)).toEqual(["Together"]);

  const live = await bos.watch();
  await chat.send(
    provider.script("Quince", [call("exec_command", { cmd: "touch a" })], ["Touched", never()]),
  );
  await live.until("approval_request");
  expect((await bo.ok("GET", "/api/approvals")).approvals).toEqual([]);
  expect((await bo.ok("GET", "/api/search?q=quince")).hits).toHaveLength(1);

  const { id } = await share(chat, bo, "work");
  expect((await chat.ok("GET", "/shares")).shares).toMatchObject([{ id, user: bo.user, access: "work" }]);
  expect((await bo.ok("GET", "/api/approvals")).approvals).toHaveLength(1);
  await bos.approve();
  await live.until("Touched");
  await chat.send("Ada's next", { when_busy: "queue", id: "next" });
  expect((await bos.call("DELETE", "/tasks/next")).status).toBe(403);
  await bos.ok("POST", "/abort");
  await chat.idle();
  const messages = await bos.run("From Bo");
  expect(payloads(messages, "text").flatMap(({ user }) => user ?? [])).toEqual([ada.user, bo.user]);
  expect(payloads(messages, "approval_decision")).toMatchObject([{ by: "user", user: bo.user }]);
  expect(await chat.ok("GET", "/export")).toMatch(/You\b.*Quince.*Bo\b.*From Bo/s);

  const { session: fork } = await chat.ok("POST", "/fork", {});
  expect((await bo.call("GET", `/api/sessions/${fork.id}`)).status).toBe(404);
  await chat.ok("DELETE", `/shares/${id}`);
  expect([await titles(bo), (await bo.ok("GET", "/api/search?q=quince")).hits]).toEqual([[], []]);
  news.close();

  for (const [body, status] of [
    [{ user_id: ada.user.id }, 400],
    [{ user_id: crypto.randomUUID() }, 404],
    [{ access: "work" }, 400],
  ])
    expect((await chat.call("POST", "/shares", body)).status).toBe(status);
});

test("a new version is private, and lists and revokes the shares of the others", async ({ owner }) => {
  const bo = await join(owner, "Bo");
  const chat = await owner.chat();
  await chat.run("First try");
  const [bos, { share: link }] = [await share(chat, bo, "view"), await chat.ok("POST", "/shares", {})];
  const forkOf = async (as_version) =>
    new ChatApi(owner, (await chat.ok("POST", "/fork", { as_version })).session.id);
  const [version, fork] = [await forkOf(true), await forkOf(false)];
  expect((await version.through(bo).call("GET", "")).status).toBe(404);
  expect((await version.ok("GET", "/shares")).shares).toEqual([bos, { ...link, url: null }]);
  expect(bos.session_id).toBe(chat.id);
  expect((await fork.ok("GET", "/shares")).shares).toEqual([]);
  expect((await fork.call("DELETE", `/shares/${bos.id}`)).status).toBe(404);

  for (const { id } of [bos, link]) await version.ok("DELETE", `/shares/${id}`);
  expect((await chat.through(bo).call("GET", "")).status).toBe(404);
  expect((await stranger(owner).call("GET", `/api/links/${codeOf(link)}`)).status).toBe(404);
});

test("a share tells nothing of the jobs in other versions", async ({ owner, provider }) => {
  const bo = await join(owner, "Bo");
  const chat = await owner.chat({ approval_mode: "allow-all" });
  await chat.run(provider.script("Serve", [call("exec_command", { cmd: "sleep 600", background: true })]));
  const version = new ChatApi(owner, (await chat.ok("POST", "/fork", { as_version: true })).session.id);
  await share(version, bo, "work");
  const seenBy = async (api) => (await version.through(api).ok("GET", "")).session.versions_with_jobs;
  expect([await seenBy(owner), await seenBy(bo)]).toEqual([[chat.id], []]);
  const [job] = (await version.ok("GET", "/jobs")).jobs;
  const shared = version.through(bo);
  expect((await shared.ok("GET", "/jobs")).jobs).toEqual([]);
  for (const method of ["GET", "DELETE"])
    expect((await shared.call(method, `/jobs/${job.id}`)).status).toBe(404);
  const messages = await shared.run(provider.script("Peek", [call("job_output", { job_id: job.id })]));
  expect(payloads(messages, "tool_call_output").at(-1).code).toBe("not_found");
  await chat.ok("DELETE", "");
});

test("the waiting prompts of someone who may no longer work in a chat don't run", async ({
  owner,
  provider,
}) => {
  const [ada, bo] = [await join(owner, "Ada"), await join(owner, "Bo")];
  for (const takeAway of [
    (chat, { id }) => chat.ok("DELETE", `/shares/${id}`),
    (chat) => share(chat, bo, "view"),
    () => bo.limit({ disabled: true }),
  ]) {
    const [chat, held] = [await ada.chat(), gate()];
    const made = await share(chat, bo, "work");
    await chat.send(provider.script("First", [held, "Done."]));
    for (const when_busy of ["steer", "queue"]) await chat.through(bo).send("Too late", { when_busy });
    await chat.send(`About ${JSON.stringify({ user: bo.user })}`, { when_busy: "queue" });
    await takeAway(chat, made);
    held.open();
    const messages = await chat.idle();
    expect(payloads(messages, "text").flatMap(({ user }) => user ?? [])).toEqual([ada.user, ada.user]);
    expect(payloads(messages, "abort")).toEqual([]);
    expect((await chat.ok("GET", "")).waiting_prompts).toMatchObject([
      { status: "returned" },
      { status: "returned" },
    ]);
  }
});

test("a link gives the chat as it was, with its subagents and pictures, and nothing later or from the workspace", async ({
  owner,
  provider,
}) => {
  const models = [{ id: "mock", images: true }];
  await owner.ok("POST", "/api/providers", {
    name: "seeing",
    api: "openai-chat",
    base_url: provider.url,
    models,
  });
  const chat = await owner.chat({
    provider: "seeing",
    model_id: "mock",
    approval_mode: "allow-all",
    title: "Before",
  });
  writeFileSync(joinPath(chat.workspace, "AGENTS.md"), "House rules");
  async function picture(background) {
    const data = await sharp({ create: { width: 8, height: 8, channels: 3, background } })
      .png()
      .toBuffer();
    return { type: "attachment", name: "a.png", mime_type: "image/png", data: data.toString("base64") };
  }
  const file = { type: "attachment", name: "notes.txt", data: btoa("notes") };
  const held = gate();
  provider.script("Dig", [call("exec_command", { cmd: "echo unearthed" })], ["Dug."]);
  provider.script(
    "Begin",
    [call("run_subagent", { description: "Dig", prompt: "Dig" })],
    ["So far", held, " later"],
  );
  await chat.ok("POST", "/tasks", { input: [await picture("red"), file, { type: "text", text: "Begin" }] });
  await poll(async () => JSON.stringify(await chat.history())).toContain("So far");

  const { share: link } = await chat.ok("POST", "/shares", {});
  held.open();
  await chat.idle();
  await chat.ok("POST", "/tasks", { input: [await picture("blue"), { type: "text", text: "later" }] });
  const attachments = payloads(await chat.idle(), "attachment");
  await chat.ok("PATCH", "", { title: "later" });

  const [anyone, base] = [stranger(owner), `/api/links/${codeOf(link)}`];
  for (const rest of ["", "/messages", "/messages?before=999999", "/messages?limit=1"])
    expect((await anyone.call("GET", base + rest)).text, rest).not.toMatch(/later|House rules/);
  const { messages } = await anyone.ok("GET", `${base}/messages`);
  expect(messages.find(({ origin, payload }) => origin && payload.output).payload.output).toContain(
    "unearthed",
  );
  const statuses = attachments.map(({ attachment_id }) =>
    anyone.call("GET", `${base}/attachments/${attachment_id}`),
  );
  expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([200, 404, 404]);
  expect((await anyone.call("GET", `/share/${codeOf(link)}`)).status).toBe(200);
  expect((await chat.ok("GET", "/shares")).shares).toMatchObject([{ id: link.id, url: null }]);

  await chat.ok("DELETE", `/shares/${link.id}`);
  expect(refusal(await anyone.call("GET", `${base}/messages`))).toEqual([404, "not_found"]);
  expect((await anyone.call("GET", `/share/${codeOf(link)}`)).status).toBe(404);
});

import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import sharp from "sharp";
import { LIMITS } from "@/lib/protocol/limits";
import { freshInstallation } from "@/lib/testing/databases";
import { lacks } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";

const attachment = (name, bytes) => ({ type: "attachment", name, data: bytes.toString("base64") });

test("a reply ends at its limit of calls or of blocks, and says which", async ({ api, provider }) => {
  const replies = {
    "256 tool calls": Array(5000).fill(call("read_file", { file_path: "a" })),
    "2,000 blocks": Array(5000)
      .fill(["So.", { think: "Hm." }])
      .flat(),
  };
  for (const [limit, reply] of Object.entries(replies)) {
    const messages = await (await api.chat({ approval_mode: "deny-all" })).run(provider.script(limit, reply));
    expect(messages.at(-1).payload).toMatchObject({
      type: "abort",
      code: "reply_too_large",
      reason: expect.stringContaining(limit),
    });
    expect(messages.length).toBeLessThan(2020);
  }
});

test("commands wait their turn, leave room for a chat that runs none, and all end on Stop", async ({
  api,
  provider,
}) => {
  const holds = Array.from({ length: 50 }, (_, index) =>
    call("exec_command", { cmd: `touch ${index}; sleep 300` }),
  );
  const running = [32, 16];
  const chats = [];
  for (const [index, count] of running.entries()) {
    const chat = await api.chat({ approval_mode: "allow-all" });
    await chat.send(provider.script(`Hold ${index}`, holds));
    await poll(() => readdirSync(chat.workspace).length).toBe(count);
    chats.push(chat);
  }
  const late = await (await api.chat({ approval_mode: "allow-all" })).run(
    provider.script("Third", [call("exec_command", { cmd: "echo ran" })]),
  );
  expect(payloads(late, "tool_call_output")).toMatchObject([{ output: "ran\n" }]);
  for (const chat of chats.toReversed()) {
    await chat.ok("POST", "/abort");
    expect(payloads(await chat.idle(), "tool_call_output").map(({ code }) => code)).toEqual(
      Array(50).fill("stopped"),
    );
  }
  expect(chats.map(({ workspace }) => readdirSync(workspace).length)).toEqual(running);
});

test("the preview of a write over a huge file is cut and says so, and the write is refused while the file is unread", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  writeFileSync(join(chat.workspace, "big.txt"), "A line of some length.\n".repeat(500_000));
  await chat.send(
    provider.script("Replace", [call("write_file", { file_path: "big.txt", content: "Small\n" })]),
  );
  await chat.pending();
  const [{ preview }] = (await chat.history()).approvals;
  expect([
    preview.truncated,
    preview.diff.length < LIMITS.previewChars,
    preview.diff.endsWith("+Small"),
  ]).toEqual([true, true, true]);
  await chat.approve();
  expect(payloads(await chat.idle(), "tool_call_output")).toMatchObject([{ code: "file_unread" }]);
  expect(await chat.ok("GET", "/files/content?path=big.txt")).toHaveLength(23 * 500_000);
});

test("only the newest images are sent again, and the chat says so", async ({ api, provider }) => {
  const chat = await api.chat();
  const pixel = await sharp(randomBytes(3), { raw: { width: 1, height: 1, channels: 3 } })
    .png()
    .toBuffer();
  await chat.ok("POST", "/tasks", { input: Array(33).fill(attachment("a.png", pixel)) });
  expect(payloads(await chat.idle(), "text")).toContainEqual(
    expect.objectContaining({ code: "image_left_out" }),
  );
  expect(JSON.stringify(provider.requests.at(-1).messages).match(/data:image/g)).toHaveLength(18);
});

test("a prompt that is taken back, refused or replaced leaves no upload behind", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  await chat.send(provider.script("Busy", ["Going", never()]));
  const upload = (more) =>
    chat.call("POST", "/tasks", { input: [attachment("notes.txt", Buffer.from("Notes"))], ...more });
  const waiting = async () => (await chat.ok("GET", "")).waiting_prompts[0].input[0];
  const isThere = async ({ url, path }) => [
    (await api.call("GET", url)).status,
    existsSync(join(chat.workspace, path)),
  ];

  expect([(await upload()).status, readdirSync(chat.workspace)]).toEqual([409, []]);
  await upload({ id: "a", when_busy: "queue" });
  const first = await waiting();
  expect(await isThere(first)).toEqual([200, true]);
  await chat.ok("DELETE", "/tasks/a");
  expect([await isThere(first), readdirSync(chat.workspace)]).toEqual([[404, false], []]);

  await upload({ id: "b", when_busy: "queue" });
  const second = await waiting();
  await chat.ok("POST", "/abort");
  await chat.idle();
  await chat.send("Other words", { id: "b" });
  expect(await isThere(second)).toEqual([404, false]);
});

test("an attachment is stored once for all forks and chats, and goes with the last", async ({
  startServer,
}) => {
  test.skip(lacks("PostgreSQL", HAS_POSTGRES), "It needs PostgreSQL.");
  const { api, variables } = await startServer(await freshInstallation("PostgreSQL"));
  const sql = postgres(variables.DATABASE_URL, { max: 1 });
  const stored = async () =>
    (await sql`select coalesce(sum(length(data)), 0)::int as bytes from blob_parts`)[0].bytes;
  const content = randomBytes(1_250_000).toString("hex");
  const chats = [await api.chat(), await api.chat()];
  for (const chat of chats) {
    await chat.ok("POST", "/tasks", { input: [attachment("big.txt", Buffer.from(content))] });
    await chat.idle();
  }
  const { session } = await chats[0].ok("POST", "/fork");
  expect(await stored()).toBe(content.length);

  for (const chat of chats) await chat.ok("DELETE", "");
  const { messages } = await api.ok("GET", `/api/sessions/${session.id}/messages`);
  expect((await api.ok("GET", payloads(messages, "attachment")[0].url)) === content).toBe(true);
  await api.ok("DELETE", `/api/sessions/${session.id}`);
  await poll(stored).toBe(0);
  await sql.end();
});

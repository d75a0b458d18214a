import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { chatIn, chatWithId } from "@/lib/testing/chats";
import { asOperator, startRuntime } from "@/lib/testing/runtime";
import { removeUploads } from "../tasks/uploads";

const running = await startRuntime();
afterAll(running.close);
const owner = asOperator(running.weft);

const text = (words) => ({ type: "text", text: words });
const promptIds = async (chat) =>
  (await chat.history()).messages.filter(({ payload }) => payload.role === "user").map(({ id }) => id);
const titleOf = async ({ id }) => (await owner.read(id)).session.title;

async function send(chat, ...input) {
  await owner.submit(chat.id, { input });
  await chat.idle();
}

async function versionOf(chat, fork) {
  const version = chatWithId(running, await owner.fork(chat.id, { as_version: true, ...fork }));
  await version.idle();
  return version;
}

test("only another first prompt gets another automatic title, and a person's title stays", async () => {
  const chat = await chatIn(running, { title: undefined });
  running.provider.title = "About looms";
  await send(chat, text("Looms"));
  await expect.poll(() => titleOf(chat)).toBe("About looms");
  await send(chat, text("More"));
  const [first, second] = await promptIds(chat);

  running.provider.title = "About spindles";
  const edited = await versionOf(chat, { before: first, input: [text("Spindles")] });
  await expect.poll(() => titleOf(edited)).toBe("About spindles");
  const others = [
    chat,
    await versionOf(chat, { before: first, resend: [first] }),
    await versionOf(chat, { before: second, input: [text("Less")] }),
  ];
  for (const other of others) expect(await titleOf(other)).toBe("About looms");

  await owner.update(chat.id, { title: "Mine" });
  expect(await titleOf(await versionOf(chat, { before: first, input: [text("Yarn")] }))).toBe("Mine");
});

test("Regenerate and Edit use an upload where it lies, unless it was changed there", async () => {
  const chat = await chatIn(running);
  const file = { type: "attachment", name: "a.csv", data: btoa("1,2") };
  await send(chat, file, text("Read it"));
  const resend = await promptIds(chat);
  const [before] = resend;
  const [{ path }] = await chat.payloads("attachment");
  const uploads = () => readdirSync(join(chat.workspace, "uploads"));

  const regenerated = await versionOf(chat, { before, resend });
  const edited = await versionOf(chat, { before, input: [file, text("Sum it")] });
  for (const version of [regenerated, edited])
    expect(await version.payloads("attachment")).toMatchObject([{ path }]);
  // A prompt that never runs takes only its own files away.
  const visit = await running.weft.access.admit(owner.person, chat.id, "chat_owner");
  await removeUploads(await running.weft.access.workspaceOf(visit), await edited.payloads("attachment"));
  expect(uploads()).toHaveLength(1);

  writeFileSync(join(chat.workspace, path), "3,4");
  const [fresh] = await (await versionOf(chat, { before, resend })).payloads("attachment");
  expect([path, fresh.path].map((one) => readFileSync(join(chat.workspace, one), "utf8"))).toEqual([
    "3,4",
    "1,2",
  ]);
});

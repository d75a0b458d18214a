import { afterAll, expect, test } from "vitest";
import { chatIn, chatWithId, exec } from "@/lib/testing/chats";
import { freePort, scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { asOperator, startRuntime } from "@/lib/testing/runtime";

const running = await startRuntime();
afterAll(running.close);
const { weft } = running;
const owner = asOperator(weft);

const copyOf = async ({ id }, fork) => chatWithId(running, await owner.fork(id, fork));

async function allow(chat, cmd, remember) {
  await chat.start([exec(cmd)]);
  await owner.answer(chat.id, (await chat.pending()).tool_call.payload.tool_call_id, {
    decision: "allow",
    remember,
  });
  await chat.idle();
}

test("every version has its chat's id and its rules, and a fork has neither", async () => {
  const chat = await chatIn(running, { approval_mode: "ask-writes" });
  expect((await owner.read(chat.id)).session.family_id).toBe(chat.id);
  const [version, fork] = [await copyOf(chat, { as_version: true }), await copyOf(chat, {})];
  expect((await owner.read(version.id)).session).toMatchObject({ family_id: chat.id, is_fork: false });
  expect((await owner.read(fork.id)).session).toMatchObject({ family_id: fork.id, is_fork: true });

  await allow(version, "touch a", "session");
  await chat.run([exec("touch a")]);
  expect(await chat.payloads("approval_decision")).toMatchObject([{ by: "rule" }]);
  await fork.start([exec("touch a")]);
  await fork.pending();
});

test("a later version reaches the chat's job on its loopback, and is told of its end", async () => {
  const chat = await chatIn(running);
  const port = await freePort();
  const serve = `node -e "http.createServer((_, to) => to.end('served', () => process.exit())).listen(${port}, () => console.log('up'))"`;
  await chat.run([exec(serve, { background: true })]);
  const [{ job }] = await chat.outputs();
  const version = await copyOf(chat, { as_version: true });
  await version.run(
    [call("job_output", { job_id: job.id })],
    [exec(`curl -s --retry 9 --retry-connrefused 127.0.0.1:${port}`)],
  );
  expect((await version.outputs()).slice(1)).toMatchObject([
    { job: { state: "running" } },
    { output: "served" },
  ]);
  await expect.poll(async () => (await weft.jobs.list({ chatId: chat.id }))[0].state).toBe("ended");
  await version.run();
  expect(await version.payloads("job_end")).toMatchObject([{ job_id: job.id }]);
  expect(await weft.jobs.list({ rootId: version.id })).toEqual([]);
});

test("a project outlasts its chats only if a person chose it and it has rules", async () => {
  const { sql } = weft.services.connection;
  const count = async () => (await sql`select from projects`).count;
  const before = await count();
  const [kept, plain] = [scratchFolder(), scratchFolder()];
  const chats = [];
  for (const workspace of [kept, kept, plain, undefined])
    chats.push(await chatIn(running, { workspace, approval_mode: "ask-writes" }));
  expect(await count()).toBe(before + 3);
  for (const chat of [chats[0], chats[3]]) await allow(chat, "touch b", "project");
  for (const { id } of chats) await weft.chats.delete(id);
  expect(await count()).toBe(before + 1);
  expect((await weft.preferences.rules(owner.person.id)).flatMap(({ workspace }) => workspace ?? [])).toEqual(
    [kept],
  );
});

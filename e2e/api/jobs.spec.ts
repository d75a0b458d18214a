import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freshInstallation } from "@/lib/testing/databases";
import { freePort, lacks, markedSleep } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { SHORT_LEASE } from "@/lib/testing/server";
import { payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";

const job = (cmd, more = {}) => call("exec_command", { cmd, background: true, ...more });
const outputs = (messages) => payloads(messages, "tool_call_output");
const jobsOf = async (chat) => (await chat.ok("GET", "/jobs")).jobs;
const states = async (chat) => (await jobsOf(chat)).map(({ state }) => state);
const serve = (port) =>
  `node -e 'require("http").createServer((_, r) => r.end("served")).listen(${port}, "127.0.0.1", () => console.log("up"))'`;
const visit = (port) =>
  call("exec_command", {
    cmd: `node -e 'fetch("http://127.0.0.1:${port}").then((r) => r.text(), () => "unreached").then(console.log)'`,
  });

async function outputOf(chat, provider, ...calls) {
  return outputs(await chat.run(provider.script(crypto.randomUUID(), calls))).at(-1);
}

test("a job outlives its task, gives only what is new, and the model hears of its end once", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const step = (name) => `until test -e ${name}; do sleep 0.05; done`;
  const started = await outputOf(
    chat,
    provider,
    job(`echo one; ${step("a")}; echo two; ${step("b")}; exit 3`),
  );
  const job_id = started.job.id;
  expect(started.output).toBe(`one\n[The job ${job_id} is running.]`);
  expect((await chat.ok("GET", "")).session.running_jobs).toBe(1);

  await chat.ok("PATCH", "", { approval_mode: "ask-writes" });
  writeFileSync(join(chat.workspace, "a"), "");
  expect((await outputOf(chat, provider, call("job_output", { job_id, wait_ms: 20_000 }))).output).toMatch(
    /^two\n\[/,
  );
  expect((await outputOf(chat, provider, call("job_output", { job_id: "1" }))).output).toContain(job_id);
  writeFileSync(join(chat.workspace, "b"), "");
  await poll(() => states(chat)).toEqual(["ended"]);
  await chat.run("And now?");
  expect(payloads(await chat.run("Again"), "job_end")).toEqual([
    expect.objectContaining({ job_id, code: "exit_status" }),
  ]);
  expect(provider.requests.at(-2).messages.at(-1).content).toMatch(/And now\?.*no longer runs.*exit code 3/s);
  expect((await chat.ok("GET", `/jobs/${job_id}?after=4`)).output).toBe("two\n");
});

test("stop_job, the route, a Stop and a deletion each end a job's whole tree, and only four run", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const sleeps = Array.from({ length: 5 }, () => markedSleep());
  const alive = () => sleeps.map(({ isRunning }) => isRunning());
  const tree = ({ command }) => job(`${command} & wait`);
  for (const sleep of sleeps.slice(0, 3)) await outputOf(chat, provider, tree(sleep));
  await chat.send(provider.script("Fourth", [tree(sleeps[3])], [tree(sleeps[4])], ["Going", never()]));
  await poll(async () => outputs((await chat.history()).messages).at(-1).code).toBe("too_many_jobs");
  expect(alive()).toEqual([true, true, true, true, false]);

  await chat.ok("POST", "/abort");
  await chat.idle();
  await poll(alive).toEqual([true, true, true, false, false]);
  const [first, second] = await jobsOf(chat);
  expect((await outputOf(chat, provider, call("stop_job", { job_id: first.id }))).output).toContain(
    "was stopped",
  );
  expect((await chat.call("DELETE", `/jobs/${second.id}`)).status).toBe(204);
  expect(await states(chat)).toEqual(["ended", "ended", "running", "ended"]);
  expect(payloads(await chat.run("News?"), "job_end").map(({ job_id }) => job_id)).not.toContain(first.id);
  await poll(alive).toEqual([false, false, true, false, false]);
  await chat.ok("DELETE", "");
  await poll(alive).not.toContain(true);
});

test("a job keeps its last megabyte, and one that fails at once fails its call", async ({
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const { id } = (await outputOf(chat, provider, job("seq 500000"))).job;
  await poll(() => states(chat)).toEqual(["ended"]);
  const { output, skipped } = await chat.ok("GET", `/jobs/${id}`);
  expect([output.length, output.length + skipped, output.slice(-7)]).toEqual([
    2 ** 20,
    3_388_895,
    "500000\n",
  ]);
  expect(await outputOf(chat, provider, job("echo no; exit 2"))).toMatchObject({
    stop_reason: "failed",
    output: expect.stringMatching(/^no\n.*exit code 2/),
  });
});

test("a job that ends in & is told why it didn't last", async ({ api, provider }) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  expect(await outputOf(chat, provider, job("sleep 600 &"))).toMatchObject({
    stop_reason: "failed",
    output: expect.stringContaining("without the &"),
  });
});

test("a chat's commands share a loopback that other chats and the host can't reach; in auto only a reading job runs unasked", async ({
  api,
  provider,
}) => {
  test.skip(lacks("bubblewrap", (await api.ok("GET", "/api/settings")).sandboxed), "It needs the sandbox.");
  const [chat, other, port] = [
    await api.chat({ approval_mode: "auto" }),
    await api.chat({ approval_mode: "auto" }),
    await freePort(),
  ];
  const { id } = (await outputOf(chat, provider, job(serve(port), { access: "read" }))).job;
  await poll(async () => (await chat.ok("GET", `/jobs/${id}`)).output).toBe("up\n");
  expect((await outputOf(chat, provider, visit(port))).output).toBe("served\n");
  expect((await outputOf(other, provider, visit(port))).output).toBe("unreached\n");
  await expect(fetch(`http://127.0.0.1:${port}`)).rejects.toThrow();

  await chat.send(provider.script("Writer", [job("touch late")]));
  await chat.pending();
  expect((await chat.history()).approvals[0]).toMatchObject({
    reason: { code: "background" },
    preview: { background: true },
  });
  expect(existsSync(join(chat.workspace, "late"))).toBe(false);
  await chat.ok("DELETE", "");
});

for (const signal of ["SIGKILL", "SIGTERM"])
  test(`a job ends with its server on ${signal}, and the model is told that it was lost`, async ({
    spawnServer,
    startServer,
    provider,
  }) => {
    const variables = await freshInstallation("embedded");
    const before = await spawnServer(variables);
    const chat = await before.api.chat({ approval_mode: "allow-all" });
    const sleep = markedSleep();
    const { id } = (await outputOf(chat, provider, job(`echo kept; ${sleep.command}`))).job;
    await before.stop(signal);
    await poll(sleep.isRunning).toBe(false);
    const after = chat.through((await startServer(variables)).api);
    expect(await after.ok("GET", `/jobs/${id}`)).toMatchObject({ job: { state: "ended" }, output: "kept\n" });
    await after.run("Still there?");
    expect(provider.requests.at(-1).messages.at(-1).content).toContain("lost when the server restarted");
  });

test("a job is listed, reached and stopped through another instance", async ({
  spawnServer,
  startServer,
  provider,
}) => {
  test.skip(lacks("PostgreSQL", HAS_POSTGRES), "It needs PostgreSQL.");
  const variables = await freshInstallation("PostgreSQL");
  const [a, b] = [await spawnServer({ ...variables, ...SHORT_LEASE }), await startServer(variables)];
  const here = await a.api.chat({ approval_mode: "allow-all" });
  const there = here.through(b.api);
  const port = await freePort();
  const { id } = (await outputOf(here, provider, job(serve(port)))).job;
  await poll(async () => (await there.ok("GET", `/jobs/${id}`)).output).toBe("up\n");
  expect((await outputOf(there, provider, visit(port))).output).toBe("served\n");
  await there.ok("DELETE", `/jobs/${id}`);
  expect(await states(there)).toEqual(["ended"]);

  await outputOf(here, provider, job("sleep 600"));
  await a.stop();
  await poll(() => states(there)).toEqual(["ended", "ended"]);
});

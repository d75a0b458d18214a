import { existsSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { freshInstallation } from "@/lib/testing/databases";
import { freePort, lacks, scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { Cluster, HAS_POSTGRES } from "@/lib/testing/postgres";
import { SHORT_LEASE, weftCommand } from "@/lib/testing/server";
import { checkEventIds, checkOrder } from "@/lib/trace/order-checker";
import { payloads, poll } from "../support/api-client";
import { ChatPage } from "../support/chat-page";
import { expect, never, signIn, test } from "../support/fixtures";
import { NGINX, startNginx } from "../support/nginx";

test.skip(lacks("PostgreSQL and nginx", HAS_POSTGRES && NGINX), "They need PostgreSQL and nginx.");

/** Both start at once on an empty database, so they also migrate at the same moment. */
async function pair(startServer, installation = undefined) {
  const variables = {
    ...(installation ?? (await freshInstallation("PostgreSQL", { migrated: false }))),
    ...SHORT_LEASE,
  };
  return Promise.all([startServer(variables), startServer(variables)]);
}
const texts = (messages) => payloads(messages, "text").map(({ text }) => text);

test("any instance serves any chat, races have one winner, and another secret is refused", async ({
  startServer,
  provider,
}) => {
  const [a, b] = await pair(startServer);
  const here = await a.api.chat();
  const there = here.through(b.api);
  const live = await there.watch();
  provider.script("Shared", [call("exec_command", { cmd: "echo ran" })]);
  const race = async (rest, body) =>
    (await Promise.all([here, there].map((chat) => chat.call("POST", rest, body))))
      .map(({ status }) => status)
      .sort();
  expect(await race("/tasks", { input: [{ type: "text", text: "Shared" }] })).toEqual([202, 409]);
  await there.send(provider.script("Steered", ["Going", never()]), { when_busy: "steer" });
  expect(await race(`/approvals/${await there.pending()}`, { decision: "allow" })).toEqual([204, 409]);
  await live.until("Going");
  await there.ok("POST", "/abort");
  await live.until('"abort"');
  expect(texts(await here.idle())).toEqual(["Shared", "Steered", "Going"]);
  expect([...checkOrder(live.messages()), ...checkEventIds(live.ids())]).toEqual([]);

  const refused = await weftCommand([], {
    ...a.variables,
    PORT: String(await freePort()),
    WEFT_SECRET: "another",
  });
  expect(refused).toEqual({ code: 1, output: expect.stringMatching(/^This WEFT_SECRET isn't[^\n]*$/) });
});

test("a frozen owner is replaced, and when it wakes it can neither write nor start a tool", async ({
  spawnServer,
  provider,
}) => {
  const [a, b] = await pair(spawnServer);
  const here = await a.api.chat({ approval_mode: "allow-all" });
  const there = here.through(b.api);
  const [live, frozen] = [await there.watch(), gate()];
  await here.send(
    provider.script(
      "Freeze",
      ["Before", frozen, " stale", call("exec_command", { cmd: "touch stale" })],
      ["Taken over."],
    ),
  );
  await live.until("Before");
  a.process.kill("SIGSTOP");
  frozen.open();
  await live.until("Taken over.");
  const messages = await there.idle();
  a.process.kill("SIGCONT");
  await poll(() => a.output).toMatch(/task (handed over|broke off)/);
  expect(await here.idle()).toEqual(messages);
  expect(texts(messages)).toEqual(["Freeze", "Before", "Taken over."]);
  expect(existsSync(join(here.workspace, "stale"))).toBe(false);
});

test("while PostgreSQL is away nothing is shown and routes answer 503; then work goes on, also without LISTEN", async ({
  spawnServer,
  provider,
}) => {
  const cluster = await Cluster.create();
  try {
    const [a, b] = await pair(spawnServer, { DATABASE_URL: cluster.url, WEFT_DATA_DIR: scratchFolder() });
    const here = await a.api.chat();
    const there = here.through(b.api);
    const [near, far, away] = [await here.watch(), await there.watch(), gate()];
    await here.send(
      provider.script(
        "Outage",
        ["Before", away, " during", call("exec_command", { cmd: "true" })],
        ["After."],
      ),
    );
    await far.until("Before");
    cluster.stop();
    away.open();
    await poll(() => a.output).toContain("the database is away");
    for (const path of ["/api/health", "/api/sessions", `${here.path}/stream`])
      expect((await a.api.call("GET", path)).status).toBe(503);
    expect(near.raw).not.toContain("during");

    cluster.start();
    await far.until("approval_request");
    const sql = postgres(cluster.url);
    await poll(
      async () =>
        (await sql`select pg_terminate_backend(pid) from pg_stat_activity where query ilike 'listen%'`)
          .length,
    ).toBeGreaterThan(0);
    await sql.end();
    await there.approve();
    for (const live of [near, far]) await live.until("After.");
    expect(texts(await there.idle())).toEqual(["Outage", "Before during", "After."]);
  } finally {
    cluster.remove();
  }
});

test("a full disk halts the task, and it goes on when there is room", async ({ startServer, provider }) => {
  const server = await startServer(await freshInstallation("PostgreSQL"));
  const sql = postgres(server.variables.DATABASE_URL, { max: 1, onnotice() {} });
  const chat = await server.api.chat();
  const [live, full] = [await chat.watch(), gate()];
  await chat.send(provider.script("Disk", ["Before", full, " after"]));
  await live.until("Before");
  await sql.unsafe(`
    create sequence refusals;
    create function no_room() returns trigger language plpgsql as $$ begin perform nextval('refusals'); raise disk_full; end $$;
    create trigger full_disk before update on logs execute function no_room();
    create trigger full_disk before insert on sessions execute function no_room()`);
  full.open();
  await poll(async () => Number((await sql`select last_value from refusals`)[0].last_value)).toBeGreaterThan(
    2,
  );
  expect([live.raw.includes(" after"), (await server.api.call("POST", "/api/sessions")).status]).toEqual([
    false,
    503,
  ]);
  await sql`drop function no_room cascade`.finally(() => sql.end());
  expect(texts(await chat.idle())).toEqual(["Disk", "Before after"]);
});

test("behind nginx, a browser's task outlives a killed owner and a rolling restart", async ({
  spawnServer,
  provider,
  page,
}) => {
  test.slow();
  const servers = await pair(spawnServer);
  const nginx = await startNginx(servers);
  try {
    const chat = await servers[0].api.chat();
    await chat.send(
      provider.script("Roll", ["Alpha", never()], [call("exec_command", { cmd: "echo rolled" })], ["Omega"]),
    );
    await signIn(page, nginx);
    await page.goto(`${nginx.url}/chat/${chat.id}`);
    const ui = new ChatPage(page);
    await expect(ui.conversation).toContainText("Alpha");
    await servers[0].stop("SIGKILL");
    await expect(ui.button("Approve")).toBeVisible();
    await poll(
      async () => payloads((await chat.through(servers[1].api).history()).messages, "request_end").length,
    ).toBe(2);

    await servers[0].restart();
    const recoveries = () => servers[0].output.split('"crashes":').length;
    const before = recoveries();
    expect(await servers[1].stop("SIGTERM")).toBe(0);
    await poll(recoveries).toBe(before + 1);
    await servers[1].restart();
    // By default nginx shuns a server for ten seconds after a refusal, and here both have refused.
    await poll(async () => (await fetch(`${nginx.url}/api/health`)).status).toBe(200);
    await ui.button("Approve").click();
    await expect(ui.conversation).toContainText(/Alpha.*Retried.*rolled.*Omega.*tokens/s);
    await ui.expectSameAfterReload();
  } finally {
    await nginx.stop();
  }
});

test("with the documented nginx settings, a rolling restart needs no pause and fails no request", async ({
  spawnServer,
}) => {
  const servers = await pair(spawnServer);
  const nginx = await startNginx(servers, "max_fails=0");
  const statuses = [];
  try {
    for (const server of servers) {
      await server.stop("SIGTERM");
      for (const _ of [1, 2, 3]) statuses.push((await fetch(`${nginx.url}/api/health`)).status);
      await server.restart();
    }
  } finally {
    await nginx.stop();
  }
  expect(statuses).toEqual(Array(6).fill(200));
});

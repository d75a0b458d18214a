import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { gunzipSync } from "node:zlib";
import postgres from "postgres";
import { freshInstallation } from "@/lib/testing/databases";
import { lacks, markedSleep, scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { weftCommand } from "@/lib/testing/server";
import { Api, payloads, poll } from "../support/api-client";
import { expect, never } from "../support/fixtures";
import { codeOf, cookieOf, join, PASSWORD, refusal, share, stranger, test } from "../support/people";

const signIn = (api, name, password = PASSWORD) =>
  stranger(api).call("POST", "/api/sign-in", { name, password });
const statusOf = async (api) => (await api.call("GET", "/api/me")).status;

async function withToken(api) {
  const { token } = await api.ok("POST", "/api/tokens", { name: "CI" });
  return Object.assign(new Api(api.url, { authorization: `Bearer ${token.secret}` }), { token });
}

test("an invite makes one account, and names ignore case and the way they were typed", async ({ owner }) => {
  expect((await owner.ok("GET", "/api/me")).user).toEqual({
    id: expect.any(String),
    name: "Owner",
    role: "admin",
  });
  const invited = await owner.call("POST", "/api/invites", {});
  const { code, url, expires_at } = invited.json.invite;
  expect([invited.status, url]).toEqual([201, expect.stringMatching(`/invite/${code}$`)]);
  expect(Math.round((Date.parse(expires_at) - Date.now()) / 86_400_000)).toBe(7);

  const signUp = (name, more = {}) =>
    stranger(owner).call("POST", "/api/sign-up", { code, name, password: PASSWORD, ...more });
  expect(refusal(await signUp("OWNER"))).toEqual([409, "name_taken"]);
  expect((await signUp("Zoë", { password: "short" })).json.error.message).toContain("8 characters");
  expect(refusal(await signUp("Zoë", { code: "guess" }))).toEqual([400, "invalid_code"]);
  const race = await Promise.all([signUp(" Zoë  Li ", { code: url }), signUp(" Zoë  Li ")]);
  expect(race.map(({ status }) => status).sort()).toEqual([201, 400]);
  const made = race.find(({ status }) => status === 201);
  expect(made.json).toEqual({ user: { id: expect.any(String), name: "Zoë Li", role: "member" } });
  expect(made.headers.get("set-cookie")).toMatch(/HttpOnly.*SameSite/is);

  const again = await signIn(owner, "ZOE\u0308 li ");
  expect(again.status).toBe(204);
  expect((await new Api(owner.url, cookieOf(again)).ok("GET", "/api/me")).user).toEqual(made.json.user);

  const { invite } = await owner.ok("POST", "/api/invites", { role: "admin" });
  await owner.ok("DELETE", `/api/invites/${invite.id}`);
  expect(refusal(await signUp("Late", { code: invite.code }))).toEqual([400, "invalid_code"]);
});

test("a new password ends other sign-ins, a reset link works once, and the owner can't be locked out", async ({
  owner,
}) => {
  const [ada, admin] = [await join(owner, "Ada"), await join(owner, "Root", { role: "admin" })];
  const [laptop, script] = [new Api(owner.url, cookieOf(await signIn(owner, "ada"))), await withToken(ada)];
  const change = (current_password) =>
    ada.call("POST", "/api/me/password", { current_password, password: "second one" });
  expect(refusal(await change("guess"))).toEqual([403, "wrong_password"]);
  expect((await change(PASSWORD)).status).toBe(204);
  expect(await Promise.all([ada, laptop, script].map(statusOf))).toEqual([200, 401, 200]);
  expect((await signIn(owner, "Ada")).status).toBe(401);

  const { reset } = await admin.ok("POST", `/api/users/${ada.user.id}/reset`);
  const redeem = () =>
    stranger(owner).call("POST", "/api/reset-password", { code: reset.code, password: "third one" });
  const asInvite = { code: reset.code, name: "Eve", password: PASSWORD };
  expect((await stranger(owner).call("POST", "/api/sign-up", asInvite)).status).toBe(400);
  expect([(await redeem()).status, (await redeem()).status, await statusOf(ada)]).toEqual([204, 400, 401]);
  expect((await signIn(owner, "Ada", "third one")).status).toBe(204);

  const ownerPath = `/api/users/${(await owner.ok("GET", "/api/me")).user.id}`;
  for (const [method, rest, body] of [
    ["PATCH", "", { disabled: true }],
    ["PATCH", "", { role: "member" }],
    ["POST", "/reset", {}],
  ])
    expect(refusal(await admin.call(method, ownerPath + rest, body))).toEqual([409, "owner_stays"]);

  const { invite } = await admin.ok("POST", "/api/invites", { role: "admin" });
  await admin.limit({ role: "member" });
  expect((await admin.call("GET", "/api/users")).status).toBe(403);
  expect(
    (await stranger(owner).call("POST", "/api/sign-up", { ...asInvite, code: invite.code })).status,
  ).toBe(400);
});

test("a backup holds people, limits, tokens and shares, and no secret of theirs", async ({ spawnServer }) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const folders = [scratchFolder()];
  const ada = await join(server.api, "Ada", { folders, network: true, monthly_budget: 5 });
  const [bo, chat, script] = [await join(server.api, "Bo"), await ada.chat(), await withToken(ada)];
  await chat.run("Remember this");
  await share(chat, bo, "work");
  const link = codeOf((await chat.ok("POST", "/shares", {})).share);
  const { invite } = await server.api.ok("POST", "/api/invites");
  const users = await server.api.ok("GET", "/api/users");
  expect(JSON.stringify(await ada.ok("GET", "/api/tokens"))).not.toContain(script.token.secret);
  await server.stop("SIGTERM");

  const file = joinPath(scratchFolder(), "team.jsonl.gz");
  expect((await weftCommand(["backup", file], server.variables)).code).toBe(0);
  const stored = gunzipSync(readFileSync(file)).toString() + server.output;
  for (const secret of [PASSWORD, script.token.secret, link, invite.code])
    expect(stored).not.toContain(secret);
  expect(stored).toContain("scrypt:");

  const elsewhere = await freshInstallation(HAS_POSTGRES ? "PostgreSQL" : "embedded");
  expect(await weftCommand(["restore", file], elsewhere)).toMatchObject({ code: 0 });
  const restored = await spawnServer(elsewhere);
  expect(await restored.api.ok("GET", "/api/users")).toEqual(users);
  const boAgain = new Api(restored.url, cookieOf(await signIn(restored, "Bo")));
  expect((await boAgain.ok("GET", chat.path)).session).toMatchObject({ access: "work", owner: ada.user });
  expect((await script.at(restored).ok("GET", "/api/search?q=remember")).hits).toHaveLength(1);
  expect((await restored.api.call("GET", chat.path)).status).toBe(404);
  expect(JSON.stringify(await stranger(restored).ok("GET", `/api/links/${link}/messages`))).toContain(
    "Remember this",
  );
  await stranger(restored).ok("POST", "/api/sign-up", { code: invite.code, name: "Cy", password: PASSWORD });
});

test.describe("on two instances", () => {
  test.skip(lacks("PostgreSQL", HAS_POSTGRES), "They need PostgreSQL.");

  async function pair(spawnServer) {
    const variables = await freshInstallation("PostgreSQL");
    return Promise.all([spawnServer(variables), spawnServer(variables)]);
  }

  test("wrong passwords add up to a 429 that is the same whether or not the name exists, and codes expire", async ({
    startServer,
  }) => {
    const servers = await pair(startServer);
    await Promise.all(["Ada", "Bo"].map((name) => join(servers[0].api, name)));
    async function guess(name) {
      const replies = [];
      for (let count = 0; count < 11; count++) {
        const { status, text } = await signIn(
          servers[count % 2],
          count % 3 ? name : name.toUpperCase(),
          "guess",
        );
        replies.push([status, text]);
      }
      return replies;
    }
    const [known, unknown] = await Promise.all([guess("Ada"), guess("Nobody")]);
    expect(known.map(([status]) => status)).toEqual([...Array(10).fill(401), 429]);
    const withoutWait = (replies) => JSON.stringify(replies).replace(/after\\":\d+/, "");
    expect(withoutWait(unknown)).toBe(withoutWait(known));
    const locked = await signIn(servers[1], "Ada");
    expect([locked.status, Number(locked.headers.get("retry-after")) > 0]).toEqual([429, true]);
    expect((await signIn(servers[1], "Bo")).status).toBe(204);

    const { invite } = await servers[0].api.ok("POST", "/api/invites");
    const sql = postgres(servers[0].variables.DATABASE_URL);
    for (const table of ["codes", "password_attempts"])
      await sql`update ${sql(table)} set expires_at = now()`;
    await sql.end();
    expect((await signIn(servers[1], "Ada")).status).toBe(204);
    const form = { code: invite.code, name: "Late", password: PASSWORD };
    expect(refusal(await stranger(servers[1]).call("POST", "/api/sign-up", form))).toEqual([
      400,
      "invalid_code",
    ]);
  });

  test("a revoked token or share ends its streams, and disabling also ends tasks and jobs", async ({
    startServer,
    provider,
  }) => {
    const [a, b] = await pair(startServer);
    const [ada, bo] = [await join(a.api, "Ada"), await join(a.api, "Bo")];
    const script = await withToken(ada);
    const chat = await ada.at(b).chat({ approval_mode: "allow-all" });
    const shared = await share(chat, bo, "work");
    const watch = async (api) => [
      await chat.through(api.at(b)).watch(),
      await api.at(b).watchShared(chat.id),
    ];
    const [adas, bos, scripts] = [await watch(ada), await watch(bo), await watch(script)];
    const ended = (...streams) => streams.flat().map(({ ended }) => ended);

    await ada.ok("DELETE", `/api/tokens/${script.token.id}`);
    await poll(() => ended(scripts)).toEqual([true, true]);
    expect([await statusOf(script.at(b)), ...ended(adas, bos)]).toEqual([401, false, false, false, false]);
    await ada.ok("DELETE", `${chat.path}/shares/${shared.id}`);
    await poll(() => ended(bos)).toEqual([true, true]);
    expect((await bo.at(b).call("GET", chat.path)).status).toBe(404);

    const [job, command] = [markedSleep(), markedSleep()];
    const start = call("exec_command", { cmd: job.command, background: true });
    await chat.run(provider.script("Serve", [start], ["Serving."]));
    await chat.send(provider.script("Work", [call("exec_command", { cmd: command.command })], [never()]));
    await chat.send("Afterwards", { when_busy: "queue" });
    await poll(command.isRunning).toBe(true);
    await ada.limit({ disabled: true });
    await poll(() => [...ended(adas), job.isRunning(), command.isRunning()]).toEqual([
      true,
      true,
      false,
      false,
    ]);
    expect([await statusOf(ada.at(b)), ...refusal(await signIn(b, "Ada"))]).toEqual([
      401,
      401,
      "account_disabled",
    ]);

    await ada.limit({ disabled: false });
    const again = chat.through(new Api(b.url, cookieOf(await signIn(b, "Ada"))));
    expect(payloads(await again.idle(), "abort")).toHaveLength(1);
    expect((await again.ok("GET", "")).waiting_prompts).toMatchObject([{ status: "returned" }]);
  });

  test("a revocation whose signal is lost holds all the same", async ({ startServer, provider }) => {
    const server = await startServer(await freshInstallation("PostgreSQL"));
    const [ada, bo] = [await join(server.api, "Ada"), await join(server.api, "Bo")];
    const [script, chat] = [await withToken(ada), await ada.chat({ approval_mode: "allow-all" })];
    await share(chat, bo, "view");
    const job = markedSleep();
    const start = call("exec_command", { cmd: job.command, background: true });
    await chat.run(provider.script("Serve", [start], ["Serving."]));
    await chat.send(provider.script("Think", [never()]));
    const sql = postgres(server.variables.DATABASE_URL);
    for (const [api, change] of [
      [script, "delete from tokens"],
      [bo, "delete from shares"],
      [ada, "update users set disabled = true where name = 'Ada'"],
    ]) {
      const stream = await chat.through(api).watch();
      await sql.unsafe(change);
      await poll(() => stream.ended).toBe(true);
    }
    await poll(async () => (await sql`select state from logs`)[0].state).toBe("idle");
    await sql.end();
  });
});

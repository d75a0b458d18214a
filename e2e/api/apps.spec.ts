import { once } from "node:events";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { TOKEN } from "@/lib/testing/server";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";
import { poll } from "../support/api-client";
import { ask, ECHO_SERVER, portsOf, visit } from "../support/apps";
import { expect } from "../support/fixtures";
import { join, refusal, share, test } from "../support/people";
import { exec, runTask } from "../support/undo";

test.beforeEach(async () => test.skip(!(await hasSandbox())));

async function serving(api, provider, { address = "127.0.0.1", ...more } = {}) {
  const workspace = writeFiles(scratchFolder(), { "server.cjs": ECHO_SERVER });
  const chat = await api.chat({ workspace, approval_mode: "allow-all" });
  await runTask(chat, provider, [exec(`node server.cjs ${address}`, { background: true, ...more })]);
  return chat;
}

async function echoed(server, url) {
  const [, socket] = await once(ask(server, url, { connection: "upgrade", upgrade: "echo" }), "upgrade");
  socket.on("error", () => {}).write("ping");
  expect(String(await once(socket, "data"))).toBe("ping");
  return socket;
}

for (const kind of DATABASES) {
  test(`on ${kind}, an app has an origin of its own that carries nothing of Weft's, under a policy of the chat's hosts`, async ({
    startServer,
    provider,
  }) => {
    const server = await startServer(await freshInstallation(kind));
    await server.api.ok("POST", "/api/rules", { hosts: ["Cdn.test", "10.0.0.1", "localhost:5432"] });
    const chat = await serving(server.api, provider, { hosts: ["api.test:8443"] });
    const [{ port, url }] = await portsOf(chat);
    const { origin } = new URL(url);
    expect([port, url]).toEqual([8000, expect.stringMatching(/^http:\/\/[\da-f]{32}\.localhost:\d+\/$/)]);

    const cookie = (await fetch(`${server.url}/?token=${TOKEN}`, { redirect: "manual" })).headers
      .get("set-cookie")
      .split(";")[0];
    const own = await visit(server, `${url}api/sessions`, {
      body: "sent",
      origin,
      cookie: `${cookie}; own=1`,
      authorization: `Bearer ${TOKEN}`,
    });
    expect(JSON.parse(own.text)).toEqual({
      host: "localhost:8000",
      origin: "http://localhost:8000",
      cookie: "own=1",
      connection: "close",
      "content-length": "4",
      body: "sent",
    });
    const [policy, apps] = own.headers["content-security-policy"].split(", ");
    expect([
      policy.match(/https:\S+\w/g).slice(0, 2),
      /10\.0|5432/.test(policy),
      apps,
      own.headers["x-frame-options"],
      own.headers["set-cookie"],
    ]).toEqual([
      ["https://cdn.test", "https://api.test:8443"],
      false,
      "img-src 'self';",
      undefined,
      ["own=1; SameSite=None; Secure; Partitioned"],
    ]);
    expect((await visit(server, `${url}moved`)).headers.location).toBe(`${url}new?a`);
    expect((await visit(server, url, { "service-worker": "script" })).status).toBe(403);
    expect((await visit(server, url.replace(/\w{32}/, "0".repeat(32)))).status).toBe(404);
    expect(refusal(await server.api.call("GET", "/api/me", undefined, { origin }))).toEqual([
      403,
      "forbidden_origin",
    ]);

    // Another chat's job has the same port, in a network of its own.
    const other = await serving(server.api, provider, { address: "::1" });
    const [{ url: others }] = await portsOf(other);
    const [{ id }] = (await chat.ok("GET", "/jobs")).jobs;
    await chat.ok("DELETE", `/jobs/${id}`);
    expect([
      (await visit(server, url)).status,
      (await visit(server, others)).status,
      await portsOf(chat, 0),
    ]).toEqual([502, 200, []]);
    await runTask(chat, provider, [exec("node server.cjs 0.0.0.0", { background: true })]);
    expect([await portsOf(chat), (await visit(server, url)).status]).toEqual([[{ port, url }], 200]);
  });
}

test("only those who may work in a chat get an address, and it ends with their right, open connections too", async ({
  server,
  owner,
  provider,
}) => {
  const chat = await serving(owner, provider);
  const folders = [chat.workspace];
  const [worker, viewer, ungranted] = [
    await join(owner, "Worker", { folders }),
    await join(owner, "Viewer", { folders }),
    await join(owner, "Ungranted"),
  ];
  const { id } = await share(chat, worker, "work");
  await share(chat, viewer, "view");
  await share(chat, ungranted, "work");
  expect([
    refusal(await chat.through(viewer).call("GET", "/ports")),
    refusal(await chat.through(ungranted).call("GET", "/ports")),
  ]).toEqual([
    [403, "view_only"],
    [403, "folder_not_granted"],
  ]);

  const endings = [
    [chat.through(worker), () => chat.through(worker).ok("DELETE", "/ports")],
    [chat.through(worker), () => chat.ok("DELETE", "/ports")],
    [chat.through(worker), () => chat.ok("DELETE", `/shares/${id}`)],
    [chat, () => owner.ok("POST", "/api/sign-out", {})],
    [chat, () => chat.ok("DELETE", "")],
  ];
  for (const [visitor, end] of endings) {
    const [{ url }] = await portsOf(visitor);
    const socket = await echoed(server, url);
    const [endless] = await once(ask(server, `${url}endless`), "response");
    endless.on("error", () => {}).resume();
    await end();
    expect((await visit(server, url)).status).toBe(404);
    await poll(() => [socket.destroyed, endless.destroyed]).toEqual([true, true]);
  }
});

test("an app is reached through any instance, and behind a proxy only with a wildcard domain", async ({
  startServer,
  provider,
}) => {
  test.skip(!DATABASES.includes("PostgreSQL"));
  const variables = {
    ...(await freshInstallation("PostgreSQL")),
    WEFT_PUBLIC_URL: "https://weft.example.com",
  };
  const withDomain = { ...variables, WEFT_PREVIEW_DOMAIN: "*.Preview.example.net" };
  const [holder, other, plain] = [
    await startServer(withDomain),
    await startServer(withDomain),
    await startServer(variables),
  ];
  const chat = await serving(holder.api, provider);
  const [{ url }] = await portsOf(chat.through(other.api));
  expect(JSON.parse((await visit(other, url, { body: "sent" })).text)).toMatchObject({
    host: "localhost:8000",
    body: "sent",
  });
  (await echoed(other, url)).destroy();

  const behindProxy = async (server) =>
    JSON.parse(
      (
        await visit(server, `https://weft.example.com${chat.path}/ports`, {
          authorization: `Bearer ${TOKEN}`,
        })
      ).text,
    );
  expect(await behindProxy(plain)).toEqual({
    ports: [],
    why_not: expect.stringContaining("WEFT_PREVIEW_DOMAIN"),
  });
  const [{ url: outer }] = (await behindProxy(other)).ports;
  expect(outer).toMatch(/^https:\/\/\w{32}\.preview\.example\.net\/$/);
  expect((await visit(other, `${outer}moved`)).headers.location).toBe(`${outer}new?a`);
});

import Ajv from "ajv/dist/2020.js";
import { scratchFolder } from "@/lib/testing/machine";
import { call } from "@/lib/testing/mock-provider";
import { poll } from "../support/api-client";
import { expect, test } from "../support/fixtures";
import { runTask, write } from "../support/undo";

const TASK = [
  [{ think: "Hm" }, "Looking", call("write_file", { file_path: "a.txt", content: "A" }), call("nothing", {})],
  ["Done"],
];

test("both streaming routes carry the same items under the same ids, live and from any id", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const [single, shared] = [await chat.watch(), await api.watchShared(chat.id)];
  const itemsOf = ({ events }) =>
    events.flatMap(({ type, id, item }) => (type === "item" ? { id: id ?? undefined, data: item } : []));
  const plain = ({ events }) => events.map(({ id, data }) => ({ id, data }));
  await poll(() => itemsOf(shared)).toHaveLength(1);
  await chat.send(provider.script("Both", ...TASK));
  await chat.approve();
  await chat.idle();
  await poll(() => single.events.at(-1).data.state).toBe("idle");
  await poll(() => itemsOf(shared)).toEqual(plain(single));

  for (const from of ["0", String(single.ids()[5]), "999999", "junk"]) {
    const [again, sharedAgain] = [
      await chat.watch({ lastEventId: from }),
      await api.watchShared(`${chat.id}:${from}`),
    ];
    await poll(() => again.events.at(-1).data.state).toBe("idle");
    await expect(() => expect(itemsOf(sharedAgain)).toEqual(plain(again))).toPass();
    for (const stream of [again, sharedAgain]) stream.close();
  }
  await chat.ok("DELETE", "");
  await poll(() => [single.ended, shared.events.some(({ type }) => type === "gone")]).toEqual([true, true]);
  shared.close();
});

test("what the routes answer is what the OpenAPI document says, with no field left out of it", async ({
  api,
  provider,
}) => {
  const document = await api.ok("GET", "/api/openapi.json");
  const operations = Object.values(document.paths).flatMap((methods) => Object.values(methods));
  const contentOf = ({ responses: { default: _, ...success } }) =>
    Object.entries(Object.values(success)[0].content ?? {})[0] ?? [];
  expect(
    operations.filter(
      (operation) => /json|stream/.test(contentOf(operation)[0]) && !contentOf(operation)[1].schema,
    ),
  ).toEqual([]);

  const ajv = new Ajv({ strict: false, validateFormats: false });
  const closed = (schema) =>
    JSON.parse(JSON.stringify(schema), (_, part) =>
      part?.type === "object" && part.properties ? { additionalProperties: false, ...part } : part,
    );
  const check = (operationId, value) => {
    const { schema } = contentOf(operations.find((operation) => operation.operationId === operationId))[1];
    const validate = ajv.compile(closed({ ...schema, components: document.components }));
    expect(validate(value) || validate.errors, `${operationId}: ${JSON.stringify(value).slice(0, 500)}`).toBe(
      true,
    );
  };

  const chat = await api.chat();
  const shared = await api.watchShared(`${chat.id}:0`);
  check("createTask", await chat.send(provider.script("Describe", ...TASK)));
  const pending = await chat.pending();
  await chat.send("Later", { when_busy: "queue", id: "later" });
  check("getSession", await chat.ok("GET", ""));
  check("getHistory", await chat.history());
  check("listApprovals", await api.ok("GET", "/api/approvals"));
  check("takeBackTask", await chat.ok("DELETE", "/tasks/later"));
  await chat.ok("POST", `/approvals/${pending}`, { decision: "allow", remember: "session" });
  const begin = (await chat.idle()).find(({ payload }) => payload.type === "request_begin");
  check("compactSession", await chat.ok("POST", "/compact"));
  await chat.idle();
  const shareReply = await chat.ok("POST", "/shares");
  const link = `/api/links/${shareReply.share.url.split("/").at(-1)}`;
  check("createShare", shareReply);
  check("createToken", await api.ok("POST", "/api/tokens", { name: "CI" }));
  check("createInvite", await api.ok("POST", "/api/invites"));
  const reads = {
    getHistory: `${chat.path}/messages`,
    getRequest: `${chat.path}/requests/${begin.id}`,
    listFiles: `${chat.path}/files`,
    previewFile: `${chat.path}/files/preview?path=a.txt`,
    listSessions: "/api/sessions?q=Describe",
    searchMessages: "/api/search?q=Describe",
    findFiles: `${chat.path}/files/find?q=a`,
    getProject: `${chat.path}/project`,
    listProjects: "/api/projects",
    listFolders: "/api/folders",
    listProviders: "/api/providers",
    listRules: "/api/rules",
    listMcpServers: "/api/mcp-servers",
    getSettings: "/api/settings",
    getHealth: "/api/health",
    getMe: "/api/me",
    listUsers: "/api/users",
    listColleagues: "/api/colleagues",
    listShares: `${chat.path}/shares`,
    listTokens: "/api/tokens",
    getLink: link,
    getHistoryOfLink: `${link}/messages`,
  };
  for (const [operationId, path] of Object.entries(reads)) check(operationId, await api.ok("GET", path));
  const copy = await api.chat({ workspace: scratchFolder(), isolation: "copy", approval_mode: "allow-all" });
  await runTask(copy, provider, [write("a.txt", "a")]);
  check("getUnappliedDiff", await copy.ok("GET", "/copy/diff?path=a.txt"));
  check("applyCopy", await copy.ok("POST", "/apply", {}));
  check("getCopy", await copy.ok("GET", "/copy"));
  check("getSession", await copy.ok("GET", ""));
  check("getHistory", await copy.history());
  check("listCopies", await api.ok("GET", "/api/copies"));
  check(
    "streamShared",
    shared.events.find(({ type }) => type === "changed"),
  );
  for (const event of shared.events.filter(({ item }) => item?.payload?.event_type).slice(0, 9))
    check("streamShared", event);
  shared.close();
});

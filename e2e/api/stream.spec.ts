import { freshInstallation } from "@/lib/testing/databases";
import { call, gate } from "@/lib/testing/mock-provider";
import { checkEventIds, checkOrder, checkTrace } from "@/lib/trace/order-checker";
import { payloads, poll } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";

const types = (events) => events.map(({ id, data }) => `${data.type}${id === undefined ? "" : "#"}`);
const dated = (prompt) => expect.stringMatching(new RegExp(`^\\[Today is [\\d-]{10}\\.\\]\n\n${prompt}$`));

test("G7: ids rise, and a reconnect from any of them gets exactly the gap", async ({ api, provider }) => {
  const chat = await api.chat();
  const live = await chat.watch();
  expect(live.raw).toMatch(/^:\n\nid: 0\nevent: server_event\ndata: {"type":"task_state","state":"idle"}/);
  expect(live.headers.get("cache-control")).toContain("no-transform");
  await chat.send(
    provider.script("Gap", [{ think: "Hm" }, "Hi", call("write_file", { file_path: "a", content: "" })]),
  );
  await live.until("approval_request");
  await live.until("request_end");
  expect(checkEventIds(live.ids())).toEqual([]);

  for (const [index, lastEventId] of live.ids().entries()) {
    const again = await chat.watch({ lastEventId });
    const gap = live.events.slice(index + 1);
    await poll(() => again.events.length).toBe(gap.length + 2);
    expect(again.events.slice(0, -2)).toEqual(gap);
    expect(types(again.events.slice(-2))).toEqual(["task_state", "approval_request"]);
    again.close();
  }
  for (const lastEventId of [undefined, "junk", "-1", "99999"]) {
    const fresh = await chat.watch({ lastEventId });
    await fresh.until("approval_request");
    expect(types(fresh.events)).toEqual([
      ...(lastEventId ? ["resync_required"] : []),
      "task_state#",
      "approval_request",
    ]);
    expect(fresh.ids()).toEqual([(await chat.history()).cursor]);
    fresh.close();
  }

  await chat.approve();
  await chat.idle();
  await poll(() => live.events.at(-1).data.state).toBe("idle");
  const trace = (await chat.ok("GET", "/trace")).trim().split("\n").map(JSON.parse);
  expect([...checkOrder(live.messages()), ...checkTrace(trace, live.messages())]).toEqual([]);
  await chat.ok("DELETE", "");
  await poll(() => live.ended).toBe(true);
});

test("a gap beyond WEFT_REPLAY_EVENTS gets resync_required", async ({ startServer }) => {
  const chat = await (
    await startServer({ ...(await freshInstallation()), WEFT_REPLAY_EVENTS: "3" })
  ).api.chat();
  await chat.run("Anything");
  const { cursor } = await chat.history();
  expect((await chat.watch({ lastEventId: cursor - 3 })).ids()).toEqual([cursor - 2, cursor - 1, cursor]);
  expect(types((await chat.watch({ lastEventId: cursor - 4 })).events)).toEqual([
    "resync_required",
    "task_state#",
  ]);
});

test("the first answer wins, a call in line can't be answered, and a new mode decides what is pending", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const write = (file_path) => call("write_file", { file_path, content: "x" });
  await chat.send(provider.script("Answers", [write("a"), write("b")]));
  const first = await chat.pending();
  const second = payloads((await chat.history()).messages, "tool_call")[1].tool_call_id;
  expect((await chat.call("POST", `/approvals/${second}`, { decision: "allow" })).json.error.code).toBe(
    "not_pending",
  );
  const answers = await Promise.all(
    ["allow", "deny", "allow"].map((decision) => chat.call("POST", `/approvals/${first}`, { decision })),
  );
  expect(answers.map(({ status, json }) => json?.error.code ?? status).sort()).toEqual([
    204,
    "already_decided",
    "already_decided",
  ]);
  await poll(chat.pending.bind(chat)).toBe(second);
  await chat.ok("PATCH", "", { approval_mode: "deny-all" });
  expect(payloads(await chat.idle(), "approval_decision").map(({ by }) => by)).toEqual(["user", "mode"]);
  expect((await chat.call("POST", "/abort")).status).toBe(204);
});

test("steers and queued prompts sent at any moment are delivered exactly once", async ({ api }) => {
  const chat = await api.chat();
  const texts = Array.from({ length: 30 }, (_, index) => `Prompt ${index}.`);
  for (const [index, text] of texts.entries()) {
    await Promise.all(
      [1, 2].map(() => chat.send(text, { id: `task ${index}`, when_busy: index % 3 ? "steer" : "queue" })),
    );
  }
  const sent = payloads(await chat.idle(), "text").filter(({ role }) => role === "user");
  expect(sent.map(({ text }) => text).sort()).toEqual(texts.toSorted());
});

test("a steer joins the next turn, a queued prompt waits for idle, and Stop hands back the rest", async ({
  api,
  provider,
}) => {
  const chat = await api.chat();
  const mayEnd = gate();
  await chat.send(provider.script("Busy", [mayEnd, call("search_files", { glob: "*" })]));
  expect((await chat.call("POST", "/tasks", { input: [{ type: "text", text: "No" }] })).json.error.code).toBe(
    "task_in_progress",
  );
  expect((await chat.call("POST", "/compact")).status).toBe(409);
  await chat.send(provider.script("Later", ["Begun", never()]), { when_busy: "queue" });
  await chat.send(provider.script("Left", ["Turned."]), { when_busy: "steer", id: "steer" });
  await chat.send("Regretted", { when_busy: "steer", id: "oops" });
  await chat.ok("DELETE", "/tasks/oops");
  mayEnd.open();
  await poll(() => provider.requestsWith("Later").length).toBe(1);
  expect(
    provider
      .requestsWith("Later")[0]
      .messages.slice(-4)
      .map(({ content }) => content),
  ).toEqual(["No matches.", dated("Left"), "Turned.", dated("Later")]);
  expect((await chat.call("DELETE", "/tasks/steer")).json.error.code).toBe("already_delivered");

  await chat.send("Unsent", { when_busy: "queue", id: "unsent" });
  expect((await chat.ok("POST", "/abort")).returned).toMatchObject([
    { status: "returned", input: [{ text: "Unsent" }] },
  ]);
  expect((await chat.idle()).at(-1).payload.type).toBe("abort");
  expect((await chat.send("Unsent", { id: "unsent" })).task.status).toBe("started");
});

test("a title comes from a side request, or else from the prompt's first words", async ({
  api,
  provider,
}) => {
  const [named, unnamed] = [await api.chat(), await api.chat()];
  const titleOf = async (chat) => (await chat.ok("GET", "")).session.title;
  const before = provider.titleRequests.length;
  await unnamed.run(`Plain \0 words ${"😀".repeat(40)}`);
  await poll(() => provider.titleRequests.length).toBeGreaterThan(before);
  provider.title = '"A Fine Title."';
  await named.run("Name this");
  await poll(() => titleOf(named)).toBe("A Fine Title");
  provider.title = "";
  expect(provider.titleRequests.at(-1).messages).toEqual([
    { role: "user", content: expect.stringContaining("Name this") },
  ]);
  expect(await titleOf(unnamed)).toMatch(/^Plain words (😀)+…$/u);
});

test("any past request can be rebuilt exactly, a compaction's too", async ({ api, provider }) => {
  const chat = await api.chat({ effort: "low" });
  const from = provider.requests.length;
  await chat.run(
    provider.script(
      "Rebuild",
      ["Lost", (response) => response.end()],
      [{ think: "Hm" }, call("search_files", { glob: "*" })],
      ["Done."],
    ),
  );
  await chat.ok("POST", "/compact");
  await chat.idle();
  const begins = (await chat.run("Again")).filter(({ payload }) => payload.type.endsWith("_begin"));
  const rebuilt = await Promise.all(
    begins.map(async ({ id }) => (await chat.ok("GET", `/requests/${id}`)).body),
  );
  expect(rebuilt).toHaveLength(5);
  expect(rebuilt).toEqual(
    provider.requests.slice(from).map(({ key: _key, headers: _headers, ...body }) => body),
  );
});

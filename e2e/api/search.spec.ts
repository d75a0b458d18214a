import { resolve } from "node:path";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { call } from "@/lib/testing/mock-provider";
import { weftCommand } from "@/lib/testing/server";
import { expect, never, test } from "../support/fixtures";

for (const kind of DATABASES) {
  test(`search finds every kind of message, once and in pages, also those of release 0.1.0, on ${kind}`, async ({
    startServer,
    provider,
  }) => {
    const installation = await freshInstallation(kind);
    await weftCommand(["restore", resolve("e2e/fixtures/backup-0.1.0.jsonl.gz")], installation);
    const { api } = await startServer(installation);
    const search = (query) => api.ok("GET", `/api/search?${new URLSearchParams(query)}`);
    const kinds = async (q) => (await search({ q })).hits.map((hit) => hit.kind).sort();
    expect(await kinds("数据库")).toEqual(["prompt", "prompt"]);
    expect(await kinds("FROM the child")).toEqual(["output", "output", "subagent", "subagent"]);

    const chat = await api.chat({ approval_mode: "allow-all" });
    provider.script("Child's task", ["A Zébra, says the child"]);
    const text = provider.script(
      "Find the zebra",
      [call("exec_command", { cmd: "seq 9000; printf 'ZEBRA 100%%_\\0'" })],
      [call("write_file", { file_path: "zebra.txt", content: "x" })],
      [call("run_subagent", { prompt: "Child's task" })],
      ["It is a zebra.", call("exec_command", { cmd: "echo quagga" }), never()],
    );
    await chat.ok("POST", "/tasks", {
      input: [
        { type: "attachment", name: "zebra.csv", data: "eA==" },
        { type: "text", text },
      ],
    });
    await expect.poll(() => kinds("quagga")).toEqual(["command", "output"]);
    await chat.ok("POST", "/abort");
    const messages = await chat.idle();

    const { hits, before } = await search({ q: "zebra" });
    expect([hits.map((hit) => hit.kind).sort(), before]).toEqual([
      ["attachment", "command", "file", "output", "output", "output", "prompt", "reply", "subagent"],
      null,
    ]);
    for (const { session_id, message_id, excerpt } of hits) {
      expect([session_id, messages.some(({ id }) => id === message_id)]).toEqual([chat.id, true]);
      expect(excerpt).toMatch(/z[eé]bra/i);
    }
    const paged = [];
    for (let key = ""; key !== null; ) {
      const page = await search({ q: "zebra", limit: 2, before: key });
      paged.push(...page.hits);
      key = page.before;
    }
    expect(paged).toEqual(hits);
    expect([await kinds("%_"), await kinds("8999 zebra"), await kinds("z%a"), await kinds(" ")]).toEqual([
      ["command", "output"],
      ["output"],
      [],
      [],
    ]);
    expect((await api.ok("GET", "/api/sessions?q=quagga")).sessions).toEqual([]);
    expect((await api.call("GET", "/api/search?q=a&before=junk")).status).toBe(400);

    const { session: fork } = await chat.ok("POST", "/fork");
    await chat.ok("DELETE", "");
    expect((await search({ q: "quagga" })).hits.map((hit) => hit.session_id)).toEqual([fork.id, fork.id]);
  });
}

import { freshInstallation } from "@/lib/testing/databases";
import { IS_THOROUGH, lacks } from "@/lib/testing/machine";
import { oddServer } from "@/lib/testing/mcp-servers";
import { MODEL_SERVERS, startModelServer } from "@/lib/testing/model-servers";
import { ODD_SCHEMAS } from "@/lib/testing/odd-schemas";
import { payloads, poll } from "../support/api-client";
import { test as base, expect } from "../support/fixtures";

const test = base.extend({
  /** Starts a model server, and a Weft that knows it by variables alone. */
  async connect({ startServer }, use) {
    const started = [];
    const start = async (...options) => started[started.push(await startModelServer(...options)) - 1];
    await use(async (kind, window) => {
      const model = await start(kind, window);
      const { api } = await startServer({
        ...(await freshInstallation()),
        OPENAI_BASE_URL: model.url,
        WEFT_MODEL: "tiny",
      });
      return {
        model,
        api,
        chat: await api.chat({ approval_mode: "allow-all" }),
        startAgain: (larger) => start(kind, larger, model),
      };
    });
    await Promise.all(started.map((model) => model.stop()));
  },
});

const ANSWER = "The command has run.";

for (const [kind, program] of Object.entries(MODEL_SERVERS)) {
  test.describe(`real ${kind}`, () => {
    test.skip(lacks(kind, program));

    test("runs a tool task", async ({ connect }) => {
      const { chat } = await connect(kind, 12_288);
      const first = await chat.run("Run it");
      expect(payloads(first, "thinking")[0].thinking).toContain("I should run a command.");
      expect(payloads(first, "tool_call_output")).toMatchObject([{ output: "real-server\n" }]);
      expect(payloads(first, "token_usage")[0].context_window).toBe(12_288);
    });

    if (!IS_THOROUGH) return;

    test("runs a long chat that compacts, and drops nothing unsaid", async ({ connect }) => {
      const { chat } = await connect(kind, 12_288);
      await chat.run("Run it");
      for (let round = 0; round < 6; round++) {
        const messages = await chat.run(
          `Prompt ${round}: ${"lorem ipsum dolor ".repeat(round % 2 ? 420 : 120)}`,
        );
        expect([payloads(messages, "abort"), payloads(messages, "text").at(-1).text]).toEqual([[], ANSWER]);
      }
      const { messages } = await chat.history();
      expect(payloads(messages, "compaction_end").map(({ status }) => status)).toContain("completed");
      // Between summaries a context only grows, so a count that falls is text that the server dropped.
      let before = 0;
      let isCompacting = false;
      for (const { payload } of messages) {
        if (payload.type.startsWith("compaction")) isCompacting = payload.type === "compaction_begin";
        if (payload.summary) before = 0;
        if (payload.type !== "token_usage" || isCompacting) continue;
        const { input, cache_read } = payload.request;
        expect(input + cache_read).toBeGreaterThan(before);
        before = input + cache_read;
      }
    });

    test("takes the tools of an MCP server with odd schemas, in Settings' test and in a chat", async ({
      connect,
    }) => {
      const { api, chat, model } = await connect(kind, 24_576);
      const tools = Object.entries(ODD_SCHEMAS).map(([name, inputSchema]) => ({ name, inputSchema }));
      await api.ok("POST", "/api/mcp-servers", {
        mcpServers: { odd: { ...oddServer, args: [...oddServer.args, JSON.stringify(tools)] } },
      });
      const tested = await api.ok("POST", "/api/probes/reply", {
        api: "openai-chat",
        base_url: model.url,
        model_id: "tiny",
      });
      expect(tested).toMatchObject({ context_window: 24_576, window_source: "server" });
      const messages = await chat.run("Run it");
      expect(payloads(messages, "session_meta")[0].tools.map(({ name }) => name)).toContain(
        "mcp__odd__recursive",
      );
      expect(payloads(messages, "text").at(-1).text).toBe(ANSWER);
    });

    test("says how to raise a window that is too small, and rides out the restart with a larger one", async ({
      connect,
    }) => {
      const { chat, model, startAgain } = await connect(kind, 2048);
      expect(payloads(await chat.run("Run it"), "abort")[0].reason).toMatch(
        /too small.*(--ctx-size|OLLAMA_CONTEXT_LENGTH)/,
      );
      await model.stop();
      await chat.send("Try again");
      await poll(
        async () => payloads((await chat.history()).messages, "request_end").at(-1).retry?.max_attempts,
      ).toBe(13);
      await startAgain(12_288);
      const messages = await chat.idle();
      expect([
        payloads(messages, "text").at(-1).text,
        payloads(messages, "token_usage").at(-1).context_window,
      ]).toEqual([ANSWER, 12_288]);
    });
  });
}

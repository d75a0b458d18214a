import { LLMock } from "@copilotkit/aimock";
import { freshInstallation } from "@/lib/testing/databases";
import { payloads } from "../support/api-client";
import { ChatPage } from "../support/chat-page";
import { expect, signIn, test } from "../support/fixtures";

async function startAimock() {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  const last = ({ messages }) => JSON.stringify(messages.at(-1).content);
  const toolCall = (name, input) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
  mock.on({ predicate: ({ tools }) => !tools?.length }, { content: "A note" });
  mock.on(
    { predicate: (request) => last(request).includes("Keep a note") },
    toolCall("write_file", { file_path: "note", content: "forty-two" }),
  );
  mock.on(
    { predicate: (request) => last(request).includes("Wrote") },
    toolCall("read_file", { file_path: "note" }),
  );
  mock.on(
    { predicate: (request) => last(request).includes("forty-two") },
    { content: "The note is kept.", reasoning: "It reads back." },
  );
  await mock.start();
  return mock;
}

test("a tool task runs against aimock in all three formats, with the model changed mid-chat", async ({
  startServer,
}) => {
  const mock = await startAimock();
  const { api } = await startServer(await freshInstallation());
  const chat = await api.chat({ approval_mode: "allow-all" });
  for (const format of ["anthropic", "openai-responses", "openai-chat"]) {
    await api.ok("POST", "/api/providers", {
      name: format,
      api: format,
      base_url: mock.url,
      api_key: "key",
      models: [{ id: "m" }],
    });
    await chat.ok("PATCH", "", { provider: format, model_id: "m" });
    const messages = await chat.run("Keep a note");
    expect(
      payloads(messages, "request_begin")
        .slice(-3)
        .map(({ provider, turn }) => [provider, turn]),
    ).toEqual([1, 2, 3].map((turn) => [format, turn]));
    expect(payloads(messages, "text").at(-1).text).toBe("The note is kept.");
  }
  await mock.stop();
});

test("a person chats and approves in the browser against aimock", async ({ startServer, page }) => {
  const mock = await startAimock();
  await signIn(page, await startServer({ ...(await freshInstallation()), OPENAI_BASE_URL: mock.url }));
  const ui = new ChatPage(page);
  await ui.send("Keep a note");
  await ui.button("Approve").click();
  await ui.button("Wrote").click();
  await expect(ui.conversation).toContainText(/forty-two.*The note is kept\./s);
  await expect(page).toHaveTitle("A note · Weft");
  await mock.stop();
});

import { once } from "node:events";
import { gate } from "@/lib/testing/mock-provider";
import { expect, never, test } from "../support/fixtures";

test("a provider's dialog clears its key, stops what is slow, drops nothing, and says where new chats go", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const own = {
    name: "own",
    api: "openai-chat",
    base_url: provider.url,
    api_key: "secret",
    models: [{ id: "mock" }],
  };
  await api.ok("POST", "/api/providers", own);
  await api.ok("PATCH", "/api/settings", { default_model: { provider: "own", model_id: "mock" } });
  const stored = async () =>
    (await api.ok("GET", "/api/providers")).providers.find(({ name }) => name === "own");
  await page.getByRole("link", { name: "Settings" }).click();
  await ui.button("Edit own").click();
  await page.getByLabel("Format").selectOption("anthropic");
  await page.keyboard.press("Escape");
  await ui.button("Keep it").click();
  await page.getByLabel("Format").selectOption("openai-chat");

  const [asked, hungUp] = [gate(), gate()];
  const watch = (response) => asked.open(void once(response, "close").then(hungUp.open));
  provider.script("Reply with the word OK", [watch, never()]);
  await ui.button("Test the connection").click();
  await asked;
  await ui.button("Stop the test").click();
  await hungUp;
  await expect(ui.button("Test the connection")).toBeVisible();

  const [slow, answered] = [gate(), gate()];
  await page.route("**/probes/models", async (route) => {
    const { base_url } = route.request().postDataJSON();
    const isOld = base_url !== provider.url;
    if (isOld) await slow;
    await route.fulfill({ json: { base_url, models: [{ id: isOld ? "stale" : "gpt-4o" }] } });
    if (isOld) answered.open();
  });
  await page.getByLabel("Base URL").fill(`${provider.url}/old`);
  await ui.button("List models").click();
  await expect(ui.button("Stop listing")).toBeVisible();
  await page.getByLabel("Base URL").fill(provider.url);
  await ui.button("List models").click();
  const offered = page.getByRole("list", { name: "Models on offer" });
  await expect(offered).toHaveText("gpt-4o");
  slow.open();
  await answered;
  await page.getByLabel("Keep the stored key").uncheck();
  await expect(offered).toHaveText("gpt-4o");
  await page.getByLabel("Model id").fill("gpt-4");
  await ui.button("Save").click();
  await expect.poll(stored).toMatchObject({ has_key: false, models: [{ id: "mock" }, { id: "gpt-4" }] });

  await ui.button("Remove own").click();
  await expect(page.getByRole("dialog")).toContainText(
    "mock is the default model. Without it, new chats go to mock (openai)",
  );
  await ui.button("Remove").click();
  const note = page.getByText("The default model, mock of own, is gone. New chats use mock (openai).");
  await expect(note).toBeVisible();
  await ui.newChat.click();
  await expect(ui.box).toBeVisible();
  await expect(note).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await ui.button("Keep it so").click();
  await expect(note).toBeHidden();
});

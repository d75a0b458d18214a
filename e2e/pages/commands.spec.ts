import { writeFiles } from "@/lib/testing/tool-rig";
import { expect, test } from "../support/fixtures";

test("a command never goes to the model, /limit takes an amount, and Up passes a prompt that ends in @file", async ({
  ui,
  api,
  provider,
  page,
}) => {
  async function enter(text) {
    await ui.box.fill(text);
    await ui.box.press("Enter");
  }
  async function expectRefused(text, why) {
    await enter(text);
    await expect(page.getByRole("main").getByRole("alert")).toContainText(why);
    await expect(ui.box).toHaveValue(text);
  }
  const chats = async () => (await api.ok("GET", "/api/sessions")).sessions;
  await expect(page.getByRole("button", { name: /^Model:/ })).toBeVisible();
  await expectRefused("/undo", "/undo works only in an open chat");
  await enter("/limit 2");
  await expect(ui.button("Limit $2")).toBeVisible();
  expect(await chats()).toEqual([]);
  await ui.send("First");
  await expect(ui.conversation).toContainText("No script.");
  const [{ max_cost, workspace }] = await chats();
  expect(max_cost).toBe(2);

  await enter("/limit 5");
  await expect(ui.button("Limit $5")).toBeVisible();
  await expect(ui.box).toHaveValue("");
  expect(await chats()).toMatchObject([{ max_cost: 5 }]);
  await expectRefused("/limit lots", "US dollars above 0");
  await expectRefused("/compact now", "/compact takes nothing after it");
  await expectRefused("/mode nonsense", "one of: plan, always-ask, ask-writes");
  await expectRefused("/apply", "that has a copy");
  await enter("/limit none");
  await expect(ui.button("Limit $5")).toBeHidden();
  expect(provider.requests).toHaveLength(1);

  writeFiles(workspace, {
    "a.txt": "",
    ".agents/skills/new/SKILL.md": "---\nname: new\ndescription: Scaffolds\n---\nGo",
  });
  await ui.send("/new page");
  await expect(ui.conversation).toContainText("With the skill new");
  await ui.box.fill("Read @a.txt");
  await expect(page.getByRole("option", { name: "a.txt" })).toBeVisible();
  await ui.send("Read @a.txt");
  await expect(ui.conversation).toContainText("Read @a.txt");
  await ui.box.press("ArrowUp");
  await expect(ui.box).toHaveValue("Read @a.txt");
  await expect(ui.box).not.toHaveAttribute("aria-controls");
  for (const text of ["/new page", "First"]) {
    await ui.box.press("ArrowUp");
    await expect(ui.box).toHaveValue(text);
  }
});

import { exec } from "@/lib/testing/chats";
import { expect, test } from "../support/fixtures";

test("footnotes and alerts show as such; the inspector keeps its task, and its lists are one Tab each", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const reply =
    "> [!WARNING]\n> Mind the **gap**.\n\nIt is so[^why], and so[^2].\n\n[^why]: Because.\n[^2]: As well.";
  await chat.run(provider.script("First", [exec("true"), exec("echo")], [reply]));
  await chat.run("Second");
  await ui.open(chat);
  await expect(ui.conversation.locator("blockquote")).toHaveText("WarningMind the gap.");
  await expect(ui.conversation).toContainText("It is so1, and so2.1.Because.2.As well.");
  await ui.button("Footnote 2").click();
  await expect(ui.button("Back to reference 2")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(ui.button("Footnote 2")).toBeFocused();

  await page.getByRole("link", { name: "Trace inspector" }).click();
  const task = page.getByLabel("Task", { exact: true });
  await task.selectOption("Task 1: First");
  await page.reload();
  await expect(task).toHaveValue("0");
  await task.focus();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press("Tab");
  await expect(ui.button("Context")).toBeFocused();
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Home");
  await page.keyboard.press("ArrowDown");
  const second = page.getByRole("region", { name: "Stream order" }).getByRole("button").nth(1);
  await expect(second).toBeFocused();
  await expect(second).toHaveAttribute("aria-pressed", "true");
  await page.goBack();
  await expect(ui.conversation).toBeVisible();
});

import { writeFiles } from "@/lib/testing/tool-rig";
import { expect, never, test } from "../support/fixtures";
import { exec, write } from "../support/undo";

const NAMES = ["a.txt", "b.txt", "c.txt"];

/** Double-clicks the middle one of three buttons, slowly enough for a neighbour to take its place. */
async function expectOnlyOneGoes(ui, buttons) {
  await expect(buttons).toHaveCount(3);
  await buttons.nth(1).hover();
  for (const clickCount of [1, 2]) {
    await ui.nthClick(clickCount);
    await expect(buttons).toHaveCount(2);
  }
  // Nothing signals a removal that doesn't happen.
  await ui.page.waitForTimeout(500);
  await expect(buttons).toHaveCount(2);
}

test.use({ armingSpeed: 1 });

test("a double click removes one attachment from a draft", async ({ ui, api, page }) => {
  await ui.open(await api.chat());
  const files = NAMES.map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from("x") }));
  await page.locator("[type=file]").setInputFiles(files);
  await expectOnlyOneGoes(ui, ui.button(/^Remove /));
});

test("a double click removes one attachment from an edited prompt", async ({ ui, api }) => {
  const chat = await api.chat();
  const files = NAMES.map((name) => ({ type: "attachment", name, data: "eA==" }));
  await chat.ok("POST", "/tasks", { input: [...files, { type: "text", text: "Here" }] });
  await chat.idle();
  await ui.open(chat);
  await ui.button("Edit").click();
  await expectOnlyOneGoes(ui, ui.button(/^Remove /));
});

test("a double click takes back one prompt", async ({ ui, api, provider }) => {
  const chat = await api.chat();
  await chat.send(provider.script("Hold", [never()]));
  for (const name of NAMES) await chat.send(name, { when_busy: "queue" });
  await ui.open(chat);
  await expectOnlyOneGoes(ui, ui.button("Take back"));
  await expect(ui.box).toHaveValue("b.txt");
});

test("a double click revokes one rule", async ({ ui, api, provider, page }) => {
  const chat = await api.chat();
  for (const program of ["echo", "touch", "mkdir"]) {
    await chat.send(provider.script(`Use ${program}`, [exec(`${program} x`)], ["Done"]));
    await chat.ok("POST", `/approvals/${await chat.pending()}`, { decision: "allow", remember: "session" });
    await chat.idle();
  }
  await page.getByRole("link", { name: "Settings" }).click();
  await expectOnlyOneGoes(ui, ui.button("Revoke"));
});

test("the second click doesn't confirm the dialog that the first one opened", async ({ ui, api, page }) => {
  const chat = await api.chat();
  await chat.run("Keep me");
  await ui.open(chat);
  await ui.choose("More", "Delete");
  await ui.button("Delete").hover();
  await ui.nthClick(2);
  await ui.button("Cancel").click();
  await page.reload();
  await expect(ui.conversation).toContainText("Keep me");
});

test("quick clicks still fold a card and step through versions", async ({ ui, api, provider }) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  await chat.run(provider.script("Step", [exec("echo x")], ["One"], ["Two"]));
  await ui.open(chat);
  await ui.button("Regenerate").last().click();
  await expect(ui.conversation).toContainText("Two");
  await ui.button("Previous version").hover();
  await ui.nthClick(2);
  await expect(ui.conversation).toContainText("One");
  const fold = ui.cards.locator("[aria-expanded]").first();
  await fold.hover();
  for (const clickCount of [1, 2, 3]) {
    await ui.nthClick(clickCount);
    await expect(fold).toHaveAttribute("aria-expanded", String(clickCount !== 2));
  }
});

test("a card that a list, a menu or a dialog covers has to be seen anew", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  writeFiles(chat.workspace, Object.fromEntries([..."bcdefg"].map((name) => [name, ""])));
  await chat.send(provider.script("Cover", ["A line.\n\n".repeat(30), write("a.txt", "x")]));
  await ui.open(chat);
  const auto = page.getByText("Switch to Auto", { exact: true });
  for (const cover of [
    () => ui.box.fill("@"),
    () => page.getByRole("button", { name: /^Model/ }).click(),
    () => ui.choose("More", "Delete"),
  ]) {
    await expect(auto).not.toHaveClass(/pointer-events-none/);
    await cover();
    await expect(auto).toHaveClass(/pointer-events-none/);
    await page.keyboard.press("Escape");
  }
  await ui.button("Approve").click();
  await chat.idle();
});

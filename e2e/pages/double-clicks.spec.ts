import { expect, never, test } from "../support/fixtures";
import { exec } from "../support/undo";

const NAMES = ["a.txt", "b.txt", "c.txt"];

/** Double-clicks the middle one of three buttons, slowly enough for a neighbour to take its place. */
async function expectOnlyOneGoes(page, buttons) {
  await expect(buttons).toHaveCount(3);
  await buttons.nth(1).hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await expect(buttons).toHaveCount(2);
  }
  // Nothing signals a removal that doesn't happen.
  await page.waitForTimeout(500);
  await expect(buttons).toHaveCount(2);
}

test("a double click removes one attachment from a draft", async ({ ui, api, page }) => {
  await ui.open(await api.chat());
  const files = NAMES.map((name) => ({ name, mimeType: "text/plain", buffer: Buffer.from("x") }));
  await page.locator("[type=file]").setInputFiles(files);
  await expectOnlyOneGoes(page, ui.button(/^Remove /));
});

test("a double click removes one attachment from an edited prompt", async ({ ui, api, page }) => {
  const chat = await api.chat();
  const files = NAMES.map((name) => ({ type: "attachment", name, data: "eA==" }));
  await chat.ok("POST", "/tasks", { input: [...files, { type: "text", text: "Here" }] });
  await chat.idle();
  await ui.open(chat);
  await ui.button("Edit").click();
  await expectOnlyOneGoes(page, ui.button(/^Remove /));
});

test("a double click takes back one prompt", async ({ ui, api, provider, page }) => {
  const chat = await api.chat();
  await chat.send(provider.script("Hold", [never()]));
  for (const name of NAMES) await chat.send(name, { when_busy: "queue" });
  await ui.open(chat);
  await expectOnlyOneGoes(page, ui.button("Take back"));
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
  await expectOnlyOneGoes(page, ui.button("Revoke"));
});

import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { TOKEN } from "@/lib/testing/server";
import { writeFiles } from "@/lib/testing/tool-rig";
import { ChatApi, payloads } from "../support/api-client";
import { ChatPage } from "../support/chat-page";
import { expect, never, test } from "../support/fixtures";
import { buggyRepository, shell } from "../support/undo";

const promptsIn = (messages) =>
  payloads(messages, "text").flatMap(({ role, text }) => (role === "user" ? text : []));

test("a project is picked by completing its path, is offered again, and has @, / and Up", async ({
  ui,
  provider,
  page,
}) => {
  const root = buggyRepository();
  shell(root, "git checkout -qb mend");
  const name = basename(root);
  await page.getByRole("button", { name: "Workspace" }).click();
  await page.getByLabel("Folder on the server").fill(root.slice(0, -1));
  await expect(page.getByRole("list", { name: "Folders" })).toHaveText(name);
  await page.keyboard.press("Tab");
  await expect(page.getByLabel("Folder on the server")).toHaveValue(`${root}/`);
  await page.keyboard.press("Enter");

  const choose = async (typed, option) => {
    await ui.box.pressSequentially(typed);
    await expect(page.getByRole("option", { name: option, selected: true })).toBeVisible();
    await ui.box.press("Enter");
  };
  await choose("/mod", "/model");
  await ui.box.fill("");
  await choose("/mode allow", "Allow all");
  await choose("Mend @sm", "sum.mjs");
  provider.script("Mend @sum.mjs", [
    call("edit_file", { file_path: "sum.mjs", old_string: "a - b", new_string: "a + b" }),
  ]);
  await ui.box.press("Enter");
  await expect(ui.conversation).toContainText("1 file changed");
  await expect(page.getByRole("main").locator("header")).toContainText(`${name}mend`);
  await expect(page.getByRole("list", { name })).toContainText("Mend @sum.mjs");
  await ui.send("/usr/bin is no command");
  await expect(ui.conversation).toContainText(/\/usr\/bin is no command.*No script\..*tokens/s);

  for (const [key, text] of [
    ["ArrowUp", "/usr/bin is no command"],
    ["ArrowUp", "Mend @sum.mjs "],
    ["ArrowDown", "/usr/bin is no command"],
    ["ArrowDown", ""],
  ]) {
    await ui.box.press(key);
    await expect(ui.box).toHaveValue(text);
  }
  await choose("/undo", "/undo");
  await ui.button("Undo", page.getByRole("dialog")).click();
  await expect(ui.conversation).toContainText("Undid the changes");
  await choose("/comp", "/compact");
  await expect(ui.button("Context compacted")).toBeVisible();
  await expect(page.getByText(/≈[\d.]+K of 64K/)).toBeVisible();
  await choose("/new", "/new");
  await expect(page.getByRole("button", { name, exact: true, pressed: true })).toBeVisible();
});

test("a Tab that comes before the list of folders still completes the path", async ({ ui, page }) => {
  const root = buggyRepository();
  const listed = gate();
  await page.route("**/api/folders?*", (route) => listed.then(() => route.continue()));
  await ui.button("Choose a workspace…").click();
  const field = page.getByLabel("Folder on the server");
  await field.fill(root.slice(0, -1));
  await field.press("Tab");
  listed.open();
  await expect(field).toHaveValue(`${root}/`);
});

test("a double click on Send starts one task and leaves it running; a failure hands the queue back", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  const refused = gate();
  await ui.open(chat);
  await ui.box.fill(provider.script("Twice", [refused, { status: 401, message: "No" }]));
  const { x, y } = await ui.button("Send").boundingBox();
  await page.mouse.click(x + 10, y + 10);
  await expect(ui.button("Stop")).toBeVisible();
  await expect(ui.box).toHaveValue("");
  await page.mouse.click(x + 10, y + 10);
  for (const text of ["Second", "Third"]) {
    await ui.box.fill(text);
    await ui.box.press("Alt+Enter");
    await expect(ui.box).toHaveValue("");
  }
  refused.open();
  await expect(ui.box).toHaveValue("Second\n\nThird");
  const messages = await chat.idle();
  expect([promptsIn(messages), payloads(messages, "abort")]).toMatchObject([
    ["Twice"],
    [{ cause: "failure" }],
  ]);
});

for (const [lost, address, arrives] of [
  ["the reply that makes the chat", "**/api/sessions", true],
  ["the prompt", "**/tasks", false],
  ["the prompt's reply", "**/tasks", true],
]) {
  test(`a first message whose retry follows the loss of ${lost} makes one chat and one task`, async ({
    ui,
    api,
    page,
  }) => {
    const ids = async () => (await api.ok("GET", "/api/sessions?limit=500")).sessions.map(({ id }) => id);
    const before = await ids();
    await page.route(address, async (route) => {
      if (arrives) await route.fetch();
      await route.abort();
    });
    await ui.box.fill("Only once");
    await ui.box.press("Enter");
    await expect(page.getByText("The server can't be reached.")).toBeVisible();
    await page.unrouteAll();
    await page.reload();
    await expect(ui.box).toHaveValue("Only once");
    await ui.box.press("Enter");
    await expect(ui.conversation).toContainText("No script.");
    const made = (await ids()).filter((id) => !before.includes(id));
    expect(made).toHaveLength(1);
    expect(promptsIn(await new ChatApi(api, made[0]).idle())).toEqual(["Only once"]);
  });
}

test("what is typed right after a first send stays", async ({ ui, provider, page }) => {
  await ui.box.fill(provider.script("First words", [never()]));
  await ui.box.press("Enter");
  let typed = "";
  for (let more = 10; more > 0; more -= await ui.conversation.count()) {
    typed += typed.length % 10;
    await page.keyboard.type(typed.at(-1));
  }
  await expect(ui.box).toHaveValue(typed);
  await ui.button("Stop").click();
  await ui.newChat.click();
  await expect(ui.box).toHaveValue("");
});

test("attachments survive a reload, and one too many is refused when it is added", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  await ui.open(chat);
  // Paths, because Playwright hands a buffer to the page as Base64, which takes many seconds at this size.
  const folder = scratchFolder();
  const paths = ["one.txt", "two.txt"].map((name) => join(folder, name));
  for (const path of paths) writeFileSync(path, Buffer.alloc(13_000_000, "a"));
  await page.locator("[type=file]").setInputFiles(paths);
  await expect(page.getByText("two.txt wasn't attached")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("list", { name: "Attachments" })).toHaveText(/^one.txt[\d.]+ MB$/);
  await ui.send("Here");
  expect(payloads(await chat.idle(), "attachment")).toMatchObject([{ name: "one.txt", size: 13_000_000 }]);
  await page.reload();
  await expect(ui.conversation).toContainText("No script.");
  await expect(page.getByRole("list", { name: "Attachments" })).toBeHidden();
});

test("on a phone, Enter makes a new line, and the gauge shows its numbers", async ({ browser, server }) => {
  const phone = await browser.newContext({
    viewport: { width: 360, height: 760 },
    hasTouch: true,
    isMobile: true,
  });
  const ui = new ChatPage(await phone.newPage());
  await ui.page.goto(`${server.url}/?token=${TOKEN}`);
  await ui.box.fill("One");
  await ui.box.press("Enter");
  await expect(ui.box).toHaveValue("One\n");
  await ui.button("Send").tap();
  await expect(ui.page.getByText("110 of 64K")).toBeVisible();
  await phone.close();
});

test("an error goes when the person goes on, or to another page", async ({ ui, api, page }) => {
  await ui.open(await api.chat());
  await ui.box.fill("/undo");
  await expect(page.getByRole("option")).toBeVisible();
  await ui.box.press("Enter");
  await expect(page.getByText("no changes to undo")).toBeVisible();
  await page.route("**/tasks", (route) => route.abort());
  await ui.box.fill("Lost");
  await ui.box.press("Enter");
  await expect(page.getByText("can't be reached")).toBeVisible();
  await expect(page.getByText("no changes to undo")).toBeHidden();
  await ui.box.fill("/undo");
  await expect(page.getByText("can't be reached")).toBeHidden();
  await ui.box.press("Enter");
  await expect(page.getByText("no changes to undo")).toBeVisible();
  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByText("no changes to undo")).toBeHidden();
});

test("an Enter that comes before the files completes what was typed, not what was listed", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  writeFiles(chat.workspace, { a: "", "dialog.tsx": "" });
  await ui.open(chat);
  await ui.box.pressSequentially("@");
  await expect(page.getByRole("option").first()).toHaveText("a");
  const answered = gate();
  await page.route("**/files/find?*", (route) => answered.then(() => route.continue()));
  await ui.box.pressSequentially("dia");
  await ui.box.press("Enter");
  answered.open();
  await expect(ui.box).toHaveValue("@dialog.tsx ");
});

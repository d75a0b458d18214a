import { writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { call } from "@/lib/testing/mock-provider";
import { pdfOf } from "@/lib/testing/pdf";
import { numbered, read } from "@/lib/testing/texts";
import { writeFiles } from "@/lib/testing/tool-rig";
import { ChatPage } from "../support/chat-page";
import { expect, signIn, test } from "../support/fixtures";
import { checkScreen, SIZES } from "../support/screens";
import { buggyRepository, exec, runTask, shell, write } from "../support/undo";

const edit = (file_path, old_string, new_string) => call("edit_file", { file_path, old_string, new_string });
const square = (background) =>
  sharp({ create: { width: 40, height: 40, channels: 3, background } })
    .png()
    .toBuffer();

async function chatWithChanges(api, provider, settings = {}) {
  const root = writeFiles(buggyRepository(), {
    "src/price.js": numbered({ 5: 'const price = format(total, "EUR");' }).replaceAll("\n", "\r\n"),
    "old.txt": numbered(),
    "logo.png": await square("red"),
    "blue.png": await square("blue"),
  });
  shell(root, "git add -A; git commit -qm Second");
  const chat = await api.chat({ workspace: root, approval_mode: "allow-all", ...settings });
  await chat.run(
    provider.script(
      "Use dollars",
      [edit("src/price.js", '"EUR"', '"USD"'), edit("src/price.js", "line 50\n", "line 50  \n")],
      [exec("mv old.txt new.txt; cp blue.png logo.png")],
      ["Done."],
    ),
  );
  return Object.assign(chat, { root });
}

test("Review marks words, shows renames and pictures, takes comments across a reload, and undoes one hunk", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await chatWithChanges(api, provider);
  await ui.open(chat);
  await ui.button("Review").click();
  const panel = page.getByRole("dialog", { name: "Workspace" });
  await expect(panel.locator("del, ins")).toHaveText(["EUR", "USD", "  "]);
  await expect(panel).toContainText(/old.txt →new.txt/);
  await expect(panel).not.toContainText("U+000D");
  await expect(panel.getByLabel("Whose changes").locator(":checked")).toHaveText("Task: Use dollars");
  const colourOf = (side) =>
    panel
      .getByAltText(`logo.png ${side}`)
      .screenshot()
      .then((shot) => sharp(shot).stats())
      .then(({ dominant }) => dominant.r > 128);
  await expect.poll(() => Promise.all(["before", "after"].map(colourOf))).toEqual([true, false]);

  await page.keyboard.press("v");
  await expect(panel.getByAltText("logo.png after")).toBeHidden();
  await page.keyboard.type("jj");
  await expect(panel.getByRole("button", { name: /^modified.*price.js/ }).last()).toBeFocused();
  await ui.button(/Show more of 38/).click();
  await ui.button("Comment on line 20").click();
  await page.keyboard.type("Why this one?");
  await ui.button("Comment on line 4").click();
  await ui.button("Comment on line 5").click({ modifiers: ["Shift"] });
  await page.keyboard.type("Keep euros");
  await checkScreen(page, "review", ui.button("Send comments"), { inBothThemes: true });
  await ui.button("Fill the window").click();
  await ui.button("Side by side").click();
  await page.reload();
  await expect(panel.getByRole("textbox", { name: "Comment" })).toHaveText(["Why this one?", "Keep euros"]);
  await checkScreen(page, "side-by-side", panel.getByText("1 of 3 viewed"));

  provider.script("Please address", [write("reply.txt", "later\n")], ["Addressed."]);
  await ui.button("Send comments").dblclick();
  await expect(ui.conversation).toContainText("Addressed.");
  expect(provider.requestsWith("Please address")[0].messages.at(-1).content).toContain(
    'src/price.js, lines 4 to 5:\n```\nline 4\nconst price = format(total, "USD");\n```\nKeep euros\n\nsrc/price.js, line 20:',
  );

  await ui.cards.first().getByRole("button", { name: "price.js" }).click();
  await expect(panel.locator("ins")).toHaveText(["USD"]);
  await panel.getByLabel("Whose changes").selectOption({ label: "Task: Use dollars" });
  await expect(ui.button("Undo hunk")).toHaveCount(2);
  await ui.button("Undo hunk").first().dblclick();
  await expect(panel.locator("ins")).toHaveText(["  "]);
  await expect(panel.locator(":focus")).toBeAttached();
  expect(read(chat.root, "src/price.js")).toMatch(/"EUR".*line 50 {2}\r\n/s);

  const { width } = await panel.boundingBox();
  await page.getByRole("separator", { name: "Width of the panel" }).hover();
  await page.mouse.down();
  await page.mouse.move(800, 300);
  await page.mouse.up();
  expect((await panel.boundingBox()).width).toBeLessThan(width - 100);
  await ui.button("Review").last().click();
  await ui.button("Comment on line 1").click();
  await page.keyboard.type("Typed while ");
  await runTask(chat, provider, [write("newest.txt", "newest\n")]);
  await expect(ui.button("Review")).toHaveCount(3);
  await page.keyboard.type("a task ends");
  await page.getByRole("tab", { name: "Changes" }).focus();
  await expect(panel.getByRole("textbox", { name: "Comment" })).toHaveValue("Typed while a task ends");
  await expect(panel).toContainText("+newest");
  await expect(panel.locator("[data-file]")).toHaveCount(1);
});

test("a conflict shows both sides and lets the other files go, and Redo brings back what it builds on", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const root = writeFiles(buggyRepository(), { "a.txt": "start\n" });
  const chat = await api.chat({ workspace: root, approval_mode: "allow-all" });
  const first = await runTask(chat, provider, [edit("a.txt", "start", "one")]);
  await runTask(chat, provider, [edit("a.txt", "one", "two"), write("b.txt", "b\n")]);
  writeFileSync(join(root, "a.txt"), "mine\n");
  await ui.open(chat);
  await ui.button("Undo").last().click();
  const dialog = page.getByRole("dialog");
  await checkScreen(page, "conflict", dialog.getByText("mine"));
  await expect(dialog).toContainText(/-mine.*\+one/s);
  await ui.button("Undo the other file").click();
  await expect(ui.conversation).toContainText("1 file changed, +1 −1 · partly undone");
  expect([read(root, "a.txt"), read(root, "b.txt")]).toEqual(["mine\n", undefined]);

  await ui.button("Undo").last().click();
  await ui.button("Undo anyway").click();
  await expect(ui.conversation).toContainText("· undone");
  await expect(page.locator("body :focus")).toBeAttached();
  await chat.ok("POST", "/undo", { task_id: first });
  await expect(ui.button("Redo")).toHaveCount(2);
  await ui.button("Redo").last().click();
  await ui.button("Redo them all").click();
  await expect.poll(() => read(root, "a.txt")).toBe("mine\n");
});

test("on a phone, a file is edited and the work applied and committed past a hook, and Back closes the sheet", async ({
  server,
  api,
  provider,
  page,
}) => {
  await page.setViewportSize(SIZES.phone);
  await signIn(page, server);
  const ui = new ChatPage(page);
  const chat = await chatWithChanges(api, provider, { isolation: "copy" });
  writeFileSync(
    join(chat.root, ".git/hooks/commit-msg"),
    '#!/bin/sh\n! grep -q WIP "$1" || { echo No WIP; exit 1; }\n',
    { mode: 0o755 },
  );
  writeFiles(chat.root, { "mine.txt": "not the chat's\n" });
  await ui.open(chat);
  await ui.button("Review").click();
  await ui.button("Comment on line 5").click();
  await checkScreen(page, "review", page.getByRole("textbox", { name: "Comment" }));
  await ui.button("Open src/price.js").click();
  await ui.button("Edit this file").click();
  const box = page.getByRole("textbox", { name: "Content of src/price.js" });
  await box.fill((await box.inputValue()).replace("USD", "GBP"));
  await page.reload();
  await checkScreen(page, "editor", box);
  await ui.button("Save").dblclick();
  await expect(page.getByRole("figure", { name: "Source" })).toContainText("GBP");
  await ui.button("Back").hover();
  for (const clickCount of [1, 2]) await ui.nthClick(clickCount);
  await expect(ui.button(/^sum.mjs/)).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("dialog")).toBeHidden();
  await ui.button("Open the chat list").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(ui.conversation).toContainText("Edited by hand");

  await ui.button("Apply").click();
  await ui.button("Apply", page.getByRole("dialog")).click();
  provider.title = "WIP: use pounds";
  await ui.button("Commit…").click();
  const message = page.getByLabel("Commit message");
  await expect(message).toHaveValue("WIP: use pounds");
  expect(provider.titleRequests.at(-1).messages.at(-1).content).toMatch(
    /Second.*\+const price = format\(total, "GBP"\)/s,
  );
  await ui.button("Commit to master").click();
  await checkScreen(page, "commit", page.getByText("No WIP"));
  await message.fill("Use pounds");
  await ui.button("Commit to master").dblclick();
  await expect(page.getByRole("dialog")).toContainText("4 files went into");
  expect(shell(chat.root, "git log -1 --format=%s; git status -s; grep GBP src/price.js")).toBe(
    'Use pounds\n?? mine.txt\nconst price = format(total, "GBP");\r\n',
  );
});

test("a diff of 10,000 lines draws only what is near, and has its last line", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  await runTask(chat, provider, [exec("seq -f 'export const value%g = compute(1, 2, 3);' 10000 > large.js")]);
  await ui.open(chat);
  await ui.button("Review").click();
  await expect(ui.button("Comment on line 1")).toBeVisible();
  await page.locator("[data-diffs]").evaluate((diffs) => diffs.scrollTo(0, diffs.scrollHeight));
  await expect(ui.button("Comment on line 10000")).toBeInViewport();
  await expect(page.getByRole("button", { name: /^added large.js/ }).last()).toBeInViewport();
  expect(await page.locator(".diff-line").count()).toBeLessThan(1000);
});

test("an open report, page and file follow the disk, a page outlasts a read, and a PDF is drawn", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  writeFiles(chat.workspace, {
    "report.md": "![Chart](chart.png)",
    "app.html": "<input aria-label=Name>",
    "log.txt": "one\n",
    "a.pdf": pdfOf(["Words"]),
  });
  const open = (path) => page.goto(`/chat/${chat.id}?file=${path}`);
  const panel = page.getByRole("tabpanel");
  await open("report.md");
  await expect(panel).toContainText("there is no picture");
  await chat.send(provider.script("Hold", [exec("until test -e go; do sleep 0.05; done")]));
  writeFiles(chat.workspace, { "chart.png": await square("red") });
  await expect(panel.getByAltText("Chart")).toHaveJSProperty("naturalWidth", 40);
  await open("log.txt");
  await expect(panel).toContainText("one");
  writeFiles(chat.workspace, { "log.txt": "two\n" });
  await expect(panel).toContainText("two");
  writeFiles(chat.workspace, { go: "" });
  await chat.idle();

  await open("app.html");
  const name = page.frameLocator("iframe").getByLabel("Name");
  await name.fill("Typed");
  await chat.run(provider.script("Only read", [call("read_file", { file_path: "app.html" })], ["Read it."]));
  await expect(ui.conversation).toContainText("Read it.");
  await expect(name).toHaveValue("Typed");
  await runTask(chat, provider, [edit("app.html", "Name>", "Name value=New>")]);
  await expect(name).toHaveValue("New");

  await open("a.pdf");
  const hasInk = (canvas) =>
    canvas
      .getContext("2d")
      .getImageData(0, 0, 200, 100)
      .data.some((value) => value > 0 && value < 200);
  await expect.poll(() => page.getByRole("img", { name: "Page 1 of 1" }).evaluate(hasInk)).toBe(true);
});

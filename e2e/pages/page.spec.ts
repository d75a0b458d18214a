import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listenOnLoopback } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { ChatApi, payloads, poll } from "../support/api-client";
import { expect, test } from "../support/fixtures";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const lines = (name, count) => Array.from({ length: count }, (_, index) => `${name} ${index}.\n\n`).join("");
const topOf = async (locator) => Math.round((await locator.boundingBox()).y);

async function longChat(api, first) {
  const chat = await api.chat();
  await chat.run(first);
  for (let index = 0; index < 70; index++) await chat.send(`Filler ${index}.`, { when_busy: "queue" });
  await chat.idle();
  return chat;
}

test("the sidebar renames, pins and deletes, and a deleted chat's folder and page are gone", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat({ title: "Sidebar chat" });
  await ui.open(chat);
  const act = async (title, item) => {
    await page.getByRole("listitem").filter({ hasText: title }).getByRole("button").click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  await expect(page.getByRole("list", { name: "Today" })).toContainText("Sidebar chat");
  await act("Sidebar chat", "Rename");
  await page.getByRole("textbox", { name: "Title" }).fill("<b>Renamed</b>");
  await page.keyboard.press("Enter");
  await act("<b>Renamed</b>", "Pin");
  await expect(page.getByRole("list", { name: "Pinned" })).toHaveText("<b>Renamed</b>");
  await act("<b>Renamed</b>", "Delete");
  await ui.button("Delete").click();
  await expect(page).toHaveURL("/");
  expect(existsSync(chat.workspace)).toBe(false);
  for (const path of [`/chat/${chat.id}`, "/chat/junk", `/chat/${chat.id}/trace`, "/nowhere"]) {
    await page.goto(path);
    await expect(page.getByText(/There is no such (chat|page)/)).toBeVisible();
  }
});

test("Ctrl-K finds Chinese inside an old message and jumps to it", async ({ ui, api, page }) => {
  await longChat(api, "我的数据库坏了");
  await expect(ui.box).toBeEditable();
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("数据");
  await expect(page.getByRole("option")).toHaveCount(1);
  await expect(page.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  await page.keyboard.press("Enter");
  await expect(ui.conversation.getByText("我的数据库坏了")).toBeInViewport();
});

test("Enter sends, but not while an input method is composing, in either order of events", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  await ui.open(chat);
  await ui.box.fill("にほん");
  for (const composing of [{ isComposing: true }, { isComposing: false, keyCode: 229 }])
    await ui.box.dispatchEvent("keydown", { key: "Enter", ...composing });
  await ui.box.press("Shift+Enter");
  await ui.box.pressSequentially("go");
  await page.reload();
  await expect(ui.box).toHaveValue("にほん\ngo");
  await ui.box.press("Enter");
  await expect(ui.conversation).toContainText("No script.");
  expect(payloads(await chat.idle(), "text")[0].text).toBe("にほん\ngo");

  await page.keyboard.press("Control+k");
  await expect(page.getByRole("option").first()).toBeVisible();
  for (const key of ["Enter", "Escape"])
    await page
      .getByRole("combobox")
      .dispatchEvent("keydown", { key, keyCode: 229, bubbles: true, cancelable: true });
  await expect(page.getByRole("dialog")).toBeVisible();
});

test("a pasted image goes to the model and a dropped file into the workspace; a model without images says so", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  await ui.open(chat);
  const give = (type, name, base64) =>
    ui.box.evaluate(
      (box, file) => {
        const data = new DataTransfer();
        data.items.add(
          new File([Uint8Array.from(atob(file.base64), (char) => char.charCodeAt(0))], file.name),
        );
        const init = { clipboardData: data, dataTransfer: data, bubbles: true };
        box.dispatchEvent(
          file.type === "paste" ? new ClipboardEvent("paste", init) : new DragEvent("drop", init),
        );
      },
      { type, name, base64 },
    );
  await give("paste", "dot.png", PNG);
  await give("drop", "../résumé.txt", btoa("hello"));
  await expect(page.getByRole("list", { name: "Attachments" }).getByRole("listitem")).toHaveCount(2);
  await ui.send("Look");
  await expect(ui.conversation.getByRole("img", { name: "dot.png" })).toHaveJSProperty("naturalWidth", 1);
  const { path } = payloads(await chat.idle(), "attachment")[1];
  expect(readFileSync(join(chat.workspace, path), "utf8")).toBe("hello");
  expect(provider.requests.at(-1).messages[1].content).toMatchObject([
    { text: expect.stringContaining("Today is") },
    { image_url: { url: `data:image/png;base64,${PNG}` } },
    { text: expect.stringContaining(path) },
    { text: "Look" },
  ]);

  await ui.choose("Model", "Scripted demo");
  await expect(page.getByRole("button", { name: "Model: Scripted demo" })).toBeVisible();
  await give("paste", "dot.png", PNG);
  await ui.button("Send").click();
  await expect(page.getByText("doesn't take images")).toBeVisible();
});

test("copy, edit, regenerate, fork and export leave the original as it is, and run no tool again", async ({
  ui,
  api,
  provider,
  page,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const chat = await api.chat({ approval_mode: "allow-all" });
  await chat.run(
    provider.script("Origin one", [call("exec_command", { cmd: "echo ran >> runs" })], ["**First** answer"]),
  );
  const original = await chat.run(provider.script("Origin two", ["Second answer"], ["Regenerated"]));
  await ui.open(chat);
  const back = async (expected, absent) => {
    await expect(page).not.toHaveURL(new RegExp(chat.id));
    await expect(ui.conversation).toContainText(expected);
    await expect(ui.conversation).not.toContainText(absent);
    await new ChatApi(api, page.url().split("/").at(-1)).idle();
    await page.getByRole("link", { name: "Open the original chat" }).click();
    await expect(ui.conversation).toContainText("Second answer");
  };
  await ui.button("Copy").nth(1).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("**First** answer");
  await ui.button("Regenerate").last().click();
  await back(/First answer.*Origin two.*Regenerated/s, "Second answer");
  await ui.button("Edit").last().click();
  await page.getByLabel("Edited prompt").fill(provider.script("Edited", ["Edited answer"]));
  await page.keyboard.press("Enter");
  await back(/First answer.*Edited answer/s, "Origin two");
  await ui.cards.hover();
  await ui.button("Fork from here").first().click();
  await back("echo ran", "First answer");
  expect([await chat.idle(), readFileSync(join(chat.workspace, "runs"), "utf8")]).toEqual([
    original,
    "ran\n",
  ]);

  const exported = async (item) =>
    readFileSync(
      await (await Promise.all([page.waitForEvent("download"), ui.choose("More", item)]))[0].path(),
      "utf8",
    );
  expect(await exported("Export as Markdown")).toMatch(
    /## You\n\nOrigin one[\s\S]*exec_command[\s\S]*\*\*First\*\* answer/,
  );
  expect((await exported("Export as JSON Lines")).trim().split("\n").map(JSON.parse)).toEqual(original);
});

test("Markdown shows tables, code and maths, but no live HTML, script link or unasked image", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const fetched = [];
  const images = createServer(
    (request, response) => fetched.push(request.url) && response.end(Buffer.from(PNG, "base64")),
  );
  const remote = `http://127.0.0.1:${await listenOnLoopback(images)}`;
  const text = `| A |\n|---|\n| cell |\n\n\`\`\`js\nconst a = 1;\n\`\`\`\n\n$$x^2$$ and \\(y\\) cost $5 or $6 &amp; more.\n\n\\[z\\]\n\n<img src="${remote}/html" onerror="alert(1)"> [bad](javascript:alert(1)) [good](https://example.com) ![pic](${remote}/markdown)`;
  const chat = await api.chat();
  await chat.run(provider.script("Render <i>this</i>", [...text]));
  await ui.open(chat);
  await expect(page.getByRole("cell")).toHaveText("cell");
  await expect(page.locator(".hljs-keyword")).toHaveText("const");
  await expect(page.locator(".katex")).toHaveCount(3);
  await expect(ui.conversation).toContainText(/Render <i>this<\/i>.*cost \$5 or \$6 & more\..*<img src=/s);
  expect(
    await ui.conversation
      .getByRole("link")
      .evaluateAll((links) => links.map(({ href }) => href).filter((href) => !href.includes("127.0.0.1"))),
  ).toEqual(["https://example.com/"]);
  expect(fetched).toEqual([]);
  await page.getByRole("button", { name: "Load image" }).click();
  await poll(() => fetched).toEqual(["/markdown"]);
  expect((await page.reload()).headers()["content-security-policy"]).toMatch(
    /script-src 'self' 'nonce-[^ ]+';/,
  );
  images.close();
});

test("the page follows only at the bottom; otherwise what is being read stays put", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await longChat(api, "The very first");
  const [more, last] = [gate(), gate()];
  await ui.open(chat);
  await ui.send(
    provider.script("Scroll", [
      { think: lines("Thought", 40) },
      lines("Early", 5),
      more,
      lines("Middle", 40),
      last,
      lines("Late", 40),
    ]),
  );
  await expect(page.getByText("Early 4.")).toBeInViewport();
  const toggle = page.getByRole("button", { name: "Thinking" });
  const before = await topOf(toggle);
  await toggle.click();
  more.open();
  await expect(page.getByText("Middle 39.")).toBeAttached();
  expect(await topOf(toggle)).toBe(before);
  await ui.button("Jump to the latest").click();
  last.open();
  await expect(page.getByText("Late 39.")).toBeInViewport();

  await poll(() => page.getByRole("article").count()).toBeGreaterThan(80);
  const older = gate();
  await page.route("**/messages?*before*", (route) => older.then(() => route.continue()));
  await Promise.all([
    page.waitForRequest(/before=/),
    ui.conversation.evaluate((element) => element.scrollTo(0, 0)),
  ]);
  const reading = ui.conversation.getByText(
    await page.getByRole("article", { name: "You" }).first().innerText(),
    { exact: true },
  );
  const [place, count] = [await topOf(reading), await page.getByRole("article").count()];
  older.open();
  await poll(() => page.getByRole("article").count()).toBeGreaterThan(count);
  await poll(async () => Math.abs((await topOf(reading)) - place)).toBeLessThanOrEqual(1);
  await expect(async () => {
    await ui.conversation.evaluate((element) => element.scrollTo(0, 0));
    await expect(ui.conversation.getByText("The very first")).toBeInViewport({ timeout: 500 });
  }).toPass();
});

test("the inspector shows lanes, the verdict, any message's JSON, and context order beside stream order", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  provider.script("Inspected child", ["quick-result"]);
  await chat.send(
    provider.script("Inspect", [
      call("exec_command", { cmd: "until test -e go; do sleep 0.05; done; echo slow-$((1+1))" }),
      call("run_subagent", { prompt: "Inspected child" }),
    ]),
  );
  await chat.approve();
  await poll(async () => payloads((await chat.history()).messages, "tool_call_output").length).toBe(1);
  writeFileSync(join(chat.workspace, "go"), "");
  await chat.idle();
  await ui.open(chat);
  await page.getByRole("link", { name: "Trace inspector" }).click();
  await expect(page.getByText("Order check passed")).toBeVisible();
  expect(
    await page.locator("[data-lane]").evaluateAll((lanes) => lanes.map(({ dataset }) => dataset.lane)),
  ).toEqual(["request", "wait", "tool", "subagent", "request"]);
  const [stream, detail] = ["Stream order", "Detail"].map((name) => page.getByRole("region", { name }));
  await expect(stream).toContainText(/quick-result.*slow-2/s);
  await expect(detail).toContainText(/slow-2.*quick-result/s);
  await stream.getByRole("button", { name: "approval_decision" }).first().click();
  await expect(detail).toContainText('"by": "user"');
});

test("a whole task can be done by keyboard, and screen readers are told of it", async ({
  ui,
  api,
  provider,
  page,
}) => {
  await ui.open(await api.chat());
  await expect(ui.box).toBeFocused();
  await page.keyboard.type(
    provider.script("Keys", [call("write_file", { file_path: "a", content: "x" })], ["All done."]),
  );
  await page.keyboard.press("Enter");
  const announced = page.locator("[aria-live] [aria-label]");
  await expect(announced).toHaveAccessibleName("Approval needed: Write file");
  for (
    let presses = 0;
    presses < 10 && !(await ui.button("Approve").evaluate((button) => button === document.activeElement));
    presses++
  )
    await page.keyboard.press("Shift+Tab");
  await expect(ui.button("Approve")).toBeEnabled();
  await page.keyboard.press("Enter");
  await expect(announced).toHaveAccessibleName("Reply: All done.");
  await expect(ui.box).toBeFocused();
});

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listenOnLoopback } from "@/lib/testing/machine";
import { gate } from "@/lib/testing/mock-provider";
import { TOKEN } from "@/lib/testing/server";
import { Api, ChatApi, payloads, poll } from "../support/api-client";
import { ChatPage } from "../support/chat-page";
import { expect, never, test } from "../support/fixtures";
import { cookieOf, join as joinTeam, PASSWORD, stranger } from "../support/people";
import { exec, write } from "../support/undo";

const FILE = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("notes") };
const promptsIn = (messages) =>
  payloads(messages, "text").flatMap(({ role, text }) => (role === "user" ? text : []));
const attach = ({ page }) => page.locator("[type=file]").setInputFiles(FILE);
const versionShown = ({ page }, api) => new ChatApi(api, page.url().split("/").at(-1));

async function loseReplies(page, address) {
  await page.route(address, (route) => route.fetch().then(() => route.abort()));
}

test("a prompt whose reply is lost leaves the box when it shows, and the same words later are a new prompt", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  await ui.open(chat);
  await loseReplies(page, "**/tasks");
  await ui.box.fill("continue");
  await ui.box.press("Enter");
  await expect(ui.box).toHaveValue("");
  await expect(page.getByText("can't be reached")).toBeHidden();
  await page.unrouteAll();
  await chat.idle();
  await ui.box.fill("continue");
  await ui.box.press("Enter");
  await poll(async () => promptsIn((await chat.history()).messages)).toEqual(["continue", "continue"]);
});

test("a draft and its file outlast what another tab sends, and a closed tab's wait in the next", async ({
  ui,
  api,
  page,
  context,
}) => {
  const chat = await api.chat();
  const other = new ChatPage(await context.newPage());
  await Promise.all([ui.open(chat), other.open(chat)]);
  await ui.box.fill("Mine");
  await attach(ui);
  const isKept = async (tab) => {
    await expect(tab.box).toHaveValue("Mine");
    await expect(tab.button("Remove notes.txt")).toBeVisible();
  };
  await isKept(ui);
  for (const text of ["From a tab that was open", "From a tab that showed the draft"]) {
    // The first tab sees the prompt arrive before the sender has its reply.
    const seen = gate();
    const answerLate = (route) =>
      route.fetch().then((response) => seen.then(() => route.fulfill({ response })));
    await other.page.route("**/tasks", answerLate, { times: 1 });
    await other.box.fill(text);
    await other.box.press("Enter");
    await expect(ui.conversation).toContainText(text);
    await isKept(ui);
    seen.open();
    await expect(other.box).toHaveValue("");
    await chat.idle();
    await page.reload();
    await isKept(ui);
    await other.page.reload();
    await isKept(other);
  }
  await Promise.all([page.close(), other.page.close()]);
  const next = new ChatPage(await context.newPage());
  await next.open(chat);
  await isKept(next);
});

test("Regenerate stops nothing until it is agreed, and takes the draft and the queue along", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  await chat.run(provider.script("First", ["Answered."], ["Again."]));
  const held = gate();
  await chat.send(provider.script("Second", [write("a", "x")], ["Working", held]));
  await chat.ok("POST", "/tasks", {
    input: [
      { type: "attachment", name: "queued.txt", data: btoa("queued") },
      { type: "text", text: "Queued words" },
    ],
    when_busy: "queue",
  });
  await ui.open(chat);
  await expect(ui.conversation).toContainText("Working");
  await ui.box.fill("Half a thought");
  await attach(ui);
  await ui.button("Regenerate").first().click();
  await ui.button("Cancel").click();
  expect((await chat.ok("GET", "")).session.state).toBe("running");

  await ui.button("Regenerate").first().click();
  await ui.button("Put files back").click();
  await expect(ui.conversation).toContainText("Again.");
  await expect(ui.box).toHaveValue("Half a thought");
  await expect(page.getByRole("list", { name: "Waiting prompts" })).toContainText("Queued words");
  await ui.button("Take back").click();
  await expect(ui.button(/^Remove (notes|queued)\.txt/)).toHaveCount(2);
  expect((await chat.ok("GET", "")).waiting_prompts).toEqual([]);
});

test("an Edit takes a dropped file, says when its reply is lost, and makes one version", async ({
  ui,
  api,
  page,
}) => {
  const chat = await api.chat();
  await chat.run("Original");
  await ui.open(chat);
  await ui.button("Edit").click();
  const editor = page.getByLabel("Edited prompt");
  await editor.fill("Edited");
  const dataTransfer = await page.evaluateHandle(() => {
    const dropped = new DataTransfer();
    dropped.items.add(new File(["dropped"], "dropped.txt"));
    return dropped;
  });
  await editor.dispatchEvent("drop", { dataTransfer });
  await expect(ui.button("Remove dropped.txt")).toHaveCount(1);
  await loseReplies(page, "**/fork");
  await ui.button("Resend").click();
  await expect(page.getByText("can't be reached")).toBeVisible();
  await page.unrouteAll();
  await ui.button("Resend").click();
  await expect(ui.conversation).toContainText("2/2");
  const messages = await versionShown(ui, api).idle();
  expect([
    promptsIn(messages),
    readFileSync(join(chat.workspace, payloads(messages, "attachment")[0].path), "utf8"),
  ]).toEqual([["Edited"], "dropped"]);
});

test("typing goes on after a double click on Send, in a new chat and in an old one", async ({
  ui,
  provider,
  page,
}) => {
  for (const text of ["One", "Two"]) {
    await ui.box.fill(provider.script(text, [never()]));
    await ui.button("Send").dblclick({ delay: 60 });
    await expect(ui.box).toHaveValue("");
    await page.keyboard.type("and more");
    await expect(ui.conversation).toBeVisible();
    await expect(ui.box).toHaveValue("and more");
  }
});

test("a reason that goes with Approve reaches the model", async ({ ui, api, provider, page }) => {
  const chat = await api.chat();
  await chat.send(provider.script("Touch", [exec("touch a")], ["Done."]));
  await ui.open(chat);
  await page.getByPlaceholder("Reason").fill("But only this once");
  await ui.button("Approve").click();
  await chat.idle();
  expect(provider.requests.at(-1).messages.at(-1).content).toContain("But only this once");
});

test("Back asks before it takes a form, and a cost limit is read as people write it or stays to be mended", async ({
  ui,
  api,
  page,
}) => {
  // `page.goBack` picks its entry outside the page, and may miss one that was added a moment ago.
  const goBack = () =>
    page.evaluate(
      () =>
        new Promise((left) => {
          addEventListener("popstate", () => left(), { once: true });
          history.back();
        }),
    );
  const settings = page.getByRole("link", { name: "Settings" });
  await settings.click();
  await ui.button("Add a server").click();
  await page.getByLabel("Name").fill("typed");
  await goBack();
  await ui.button("Keep it").click();
  await expect(page.getByLabel("Name")).toHaveValue("typed");
  await goBack();
  await ui.button("Discard").click();
  await expect(ui.box).toBeVisible();

  const limit = page.getByLabel("Cost limit");
  await settings.click();
  await limit.fill("two");
  await goBack();
  await settings.click();
  await expect(limit).toHaveValue("two");
  await expect(page.getByText("Give an amount")).toBeVisible();
  await limit.fill("2 dollars");
  await goBack();
  await poll(async () => (await api.ok("GET", "/api/settings")).settings.max_cost).toBe(2);
  await api.ok("PATCH", "/api/settings", { max_cost: null });
});

test("a mode that was picked for a new chat gives way to a stricter default", async ({ ui, api, page }) => {
  await ui.button(/^Approval mode/).click();
  await page.getByRole("menuitemradio", { name: /^Allow all/ }).click();
  await api.ok("PATCH", "/api/settings", { default_approval_mode: "always-ask" });
  await page.reload();
  await expect(ui.button(/^Approval mode/)).toContainText("Always ask");
  await ui.box.fill("Hello");
  await ui.box.press("Enter");
  await expect(ui.conversation).toContainText("No script.");
  expect((await versionShown(ui, api).ok("GET", "")).session.approval_mode).toBe("always-ask");
  await api.ok("PATCH", "/api/settings", { default_approval_mode: null });
});

test("a sign-out leaves no draft and no file in the browser, though another tab showed them", async ({
  ui,
  page,
  context,
}) => {
  await ui.box.fill("Private words");
  await attach(ui);
  await expect(ui.button("Remove notes.txt")).toBeVisible();
  const other = new ChatPage(await context.newPage());
  await other.page.goto("/settings");
  await other.button("Sign out").click();
  for (const tab of [page, other.page])
    await expect(tab.getByRole("button", { name: "Sign in" })).toBeVisible();
  expect(JSON.stringify(await context.storageState({ indexedDB: true }))).not.toMatch(
    /Private words|notes\.txt/,
  );
});

test("the cookie that a dev server gets opens nothing, and a page that has lost its secret signs in again", async ({
  ui,
  api,
  page,
  context,
  server,
}) => {
  const chat = await api.chat();
  await chat.ok("POST", "/tasks", { input: [{ type: "attachment", name: "a.txt", data: btoa("attached") }] });
  await ui.open(chat);
  const link = await ui.conversation.getByRole("link").getAttribute("href");
  let cookie = "";
  const devServer = createServer((request, response) => {
    cookie = request.headers.cookie;
    response.end();
  });
  await (await context.newPage()).goto(`http://127.0.0.1:${await listenOnLoopback(devServer)}`);
  devServer.close().closeAllConnections();

  const thief = new Api(server.url, { cookie });
  const key = link.split("?")[1];
  const statuses = await Promise.all([
    thief.call("GET", "/api/sessions"),
    thief.call("POST", "/api/tokens", { name: "mine" }, { "x-weft-binding": "guess" }),
    thief.call("GET", link.split("?")[0]),
    thief.call("GET", `/api/sessions?${key}`, undefined, { "x-weft-binding": key.slice(4) }),
    thief.call("GET", link),
  ]);
  expect([cookie, statuses.map(({ status }) => status)]).toEqual([
    expect.stringContaining("weft_"),
    [401, 401, 401, 401, 200],
  ]);

  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await expect(ui.button("Sign in")).toBeVisible();
  await page.goto(`/?token=${TOKEN}`);
  await expect(page.getByRole("link", { name: "a.txt" })).toBeVisible();
});

test("a browser that was signed out from another keeps no draft", async ({ api, page, server }) => {
  await joinTeam(api, "Ada");
  const signInAsAda = () => stranger(api).call("POST", "/api/sign-in", { name: "Ada", password: PASSWORD });
  const [name, value] = cookieOf(await signInAsAda()).cookie.split("=");
  await page.context().addCookies([{ name, value, url: server.url }]);
  await page.goto("/");
  await page.getByRole("textbox", { name: "Message" }).fill("Private words");
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  await poll(stored).toContain("Private words");
  await new Api(server.url, cookieOf(await signInAsAda())).ok("POST", "/api/sign-out", { everywhere: true });
  await expect(page.getByLabel("Password")).toBeVisible();
  expect(await stored()).not.toContain("Private words");
});

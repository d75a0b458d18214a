import { freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { everythingOverStdio } from "@/lib/testing/mcp-servers";
import { call } from "@/lib/testing/mock-provider";
import { numbered, read } from "@/lib/testing/texts";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";
import { ChatPage } from "../support/chat-page";
import { expect, signIn, test } from "../support/fixtures";
import { checkScreen, SIZES } from "../support/screens";
import { buggyRepository, exec, folderWith, runTask, shell, write } from "../support/undo";

const setLine = (line, text) => exec(`sed -i '${line}s/.*/${text}/' a.txt`);
const inCopy = (workspace, title) => ({ workspace, title, isolation: "copy", approval_mode: "allow-all" });

async function chooseFolder(ui, folder) {
  await ui.page.getByRole("button", { name: "Workspace" }).click();
  await ui.page.getByLabel("Folder on the server").fill(folder);
  await ui.button("Use this folder").click();
  await expect(ui.page.getByRole("dialog")).toBeHidden();
}

test("a chat in a chosen folder starts as a copy, is applied in part and taken back, and warns before its work is deleted", async ({
  ui,
  api,
  provider,
  page,
}) => {
  await api.ok("PATCH", "/api/settings", { default_approval_mode: "allow-all" });
  const project = buggyRepository();
  await chooseFolder(ui, project);
  await checkScreen(page, "new", ui.button("Work in the folder itself"));
  await ui.send(
    provider.script(
      "Mend",
      [exec("sed -i s/-/+/ sum.mjs; echo {} > package-lock.json")],
      [write("notes.txt", "n\n")],
      ["Mended."],
    ),
  );
  const mark = page.getByRole("img", { name: "Has unapplied work" });
  await checkScreen(page, "finished", mark, { inBothThemes: true });
  await expect(page.getByRole("banner").or(page.locator("header"))).toContainText(/Copy · .*workspaces/);

  await ui.button("Apply").dblclick();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("install the dependencies in the project again: package-lock.json");
  await dialog.getByRole("button", { name: "sum.mjs" }).click();
  await checkScreen(page, "apply", dialog.getByText("return a + b"), { inBothThemes: true });
  expect(shell(project, "git status -s")).toBe("");
  await dialog.getByLabel("Include notes.txt").uncheck();
  await ui.button("Apply 2 files").dblclick();
  await expect(ui.conversation).toContainText("Applied 2 files to the project: package-lock.json, sum.mjs");
  expect(shell(project, "git status -s")).toBe(" M sum.mjs\n?? package-lock.json\n");
  await expect(ui.button("Unapply")).toBeVisible();
  await ui.expectSameAfterReload();

  await ui.button("Unapply").click();
  await ui.button("Unapply", dialog).click();
  await expect(ui.conversation).toContainText("back out of the project");
  await expect(ui.button("Unapply")).toBeHidden();
  expect(shell(project, "git status -s")).toBe("");

  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByRole("region", { name: "Copies" })).toContainText(
    /KB · unapplied changes to 3 files/,
  );
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await ui.choose("More", "Delete");
  await expect(dialog).toContainText("unapplied changes to 3 files. That would be lost.");
  await ui.button("Delete anyway").click();
  await expect(page).toHaveURL("/");
  await expect(mark).toBeHidden();
});

test("on a phone, three tasks on one project land, and the agent resolves the one that clashes", async ({
  server,
  api,
  provider,
  page,
}) => {
  await page.setViewportSize(SIZES.phone);
  await signIn(page, server);
  const ui = new ChatPage(page);
  const project = writeFiles(buggyRepository(), { "a.txt": numbered() });
  const chats = [];
  for (const [title, line] of [
    ["One", 5],
    ["Two", 40],
    ["Three", 5],
  ]) {
    chats.push(await api.chat(inCopy(project, title)));
    await runTask(chats.at(-1), provider, [setLine(line, title)], [exec("git add -A; git commit -qm Work")]);
  }
  const dialog = page.getByRole("dialog");
  for (const chat of chats.slice(0, 2)) {
    await ui.open(chat);
    await ui.button("Apply").click();
    await ui.button("Apply", dialog).click();
    await expect(ui.conversation).toContainText("Applied 1 file");
    await expect(ui.button("Apply")).toBeHidden();
  }

  await checkScreen(page, "applied", ui.button("Unapply"));
  await page.getByRole("button", { name: "Copy · behind" }).click();
  await checkScreen(page, "about", dialog.getByText("The project has moved on in 1 file."));
  await ui.button("Make a branch…").click();
  await ui.button("Make the branch").click();
  await ui.button("Done").click();
  expect(shell(project, "git log --format=%s two")).toBe("Work\nFirst\n");

  await ui.open(chats[2]);
  await ui.button("Apply").click();
  await checkScreen(page, "clash", dialog.getByText("clash", { exact: true }));
  provider.script("Resolve the clashes", [exec("sed -i '/^[<=>]/d' a.txt")], ["Resolved."]);
  await ui.button("Let the agent resolve it").dblclick();
  await expect(ui.conversation).toContainText(/both sides are kept: a.txt.*changes in a.txt.*Resolved\./);
  await ui.button("Apply").click();
  await expect(dialog).toContainText("+Three");
  shell(project, "sed -i s/One/Uno/ a.txt");
  await ui.button("Apply", dialog).click();
  await expect(dialog).toContainText("Files changed while you looked");
  shell(project, "sed -i s/Uno/One/ a.txt");
  await ui.button("Cancel").click();
  await ui.button("Apply").click();
  await ui.button("Apply", dialog).click();
  await expect(ui.conversation).toContainText("Applied 1 file");
  expect(read(project, "a.txt")).toBe(numbered({ 5: "Three\nOne", 40: "Two" }));
});

test("a folder that can't be copied says so, and a send that was too quick to see it does nothing", async ({
  startServer,
  provider,
  page,
}) => {
  const server = await startServer({ ...(await freshInstallation()), WEFT_COPY_MB: "1" });
  await signIn(page, server);
  const ui = new ChatPage(page);
  const checks = [];
  await page.route(/isolation=copy/, (route) => (checks.push(route) > 1 ? route.continue() : undefined));
  await chooseFolder(ui, folderWith("head -c 2M /dev/urandom > large"));
  await ui.box.fill(provider.script("Hello", ["Hi."]));
  await ui.button("Send").click();
  await expect(page.getByRole("note")).toContainText(/allows 1 MB.*works in the folder itself/);
  expect((await server.api.ok("GET", "/api/sessions")).sessions).toEqual([]);
  await ui.send("Hello");
  await expect(ui.conversation).toContainText("Hi.");
  expect((await server.api.ok("GET", "/api/sessions")).sessions).toMatchObject([{ isolation: "none" }]);
});

test("a failed command's card finds the step that broke it and takes it back, and any call can be undone alone", async ({
  ui,
  api,
  provider,
  page,
}) => {
  test.skip(!(await hasSandbox()));
  const project = writeFiles(scratchFolder(), { "a.txt": numbered() });
  const chat = await api.chat({ workspace: project, approval_mode: "allow-all" });
  await runTask(chat, provider, [setLine(5, "fine")]);
  await chat.run(
    provider.script(
      "Tidy up",
      [setLine(20, "broken")],
      [setLine(40, "later")],
      [exec("! grep broken a.txt")],
      ["It fails."],
    ),
  );
  await ui.open(chat);
  await ui.button("Which step broke this?").dblclick();
  await expect(ui.button("Stop searching").or(ui.button("Take that call back"))).toBeVisible();
  await page.reload();
  const result = page.getByRole("region", { name: "The search's result" });
  await expect(result).toContainText(/step 2 of 3.*Tidy up.*20s.*-line 20.*\+broken/s);
  await checkScreen(page, "found", result, { inBothThemes: true });

  const dialog = page.getByRole("dialog", { name: "Undo this call?" });
  await ui.button("Take that call back").click();
  await ui.button("Undo", dialog).click();
  await expect(result).toContainText("That call was taken back.");
  await ui.button("Undo this call", ui.cards.first()).click();
  await ui.button("Undo", dialog).click();
  await expect(ui.cards.first()).toContainText("undone");
  expect(read(project, "a.txt")).toBe(numbered({ 40: "later" }));
});

test("an MCP call that names the project's path says that it acts on the project itself", async ({
  ui,
  api,
  provider,
}) => {
  await api.ok("POST", "/api/mcp-servers", { mcpServers: { all: everythingOverStdio } });
  const project = scratchFolder();
  const chat = await api.chat({ workspace: project, isolation: "copy" });
  const echo = (message) => [call("mcp__all__echo", { message })];
  await ui.open(chat);
  await ui.send(
    provider.script("Echo", echo(`file://${project}/a.txt`), echo(`${project}-other`), ["Echoed."]),
  );
  const warning = "This acts on the project itself";
  await expect(ui.cards.getByRole("group")).toContainText(warning);
  await ui.button("Approve").click();
  await expect(ui.cards.nth(1).getByRole("group")).toBeVisible();
  await expect(ui.cards.nth(1)).not.toContainText(warning);
  await expect(ui.cards.first()).toContainText(warning);
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "@/lib/testing/machine";
import { call, gate } from "@/lib/testing/mock-provider";
import { writeFiles } from "@/lib/testing/tool-rig";
import { payloads } from "../support/api-client";
import { expect, never, test } from "../support/fixtures";
import { exec } from "../support/undo";

const read = (file_path) => call("read_file", { file_path });
const highlighted = (page) =>
  page.evaluate(() =>
    [...(CSS.highlights.get("hit") ?? [])].map((range) => {
      const { x, y, width, height } = range.getBoundingClientRect();
      return {
        text: String(range),
        isSeen: range.startContainer.parentElement.contains(
          document.elementFromPoint(x + width / 2, y + height / 2),
        ),
      };
    }),
  );

test("runs of calls fold into one line across turns and pages, and failures, edits and subagents stay in view", async ({
  ui,
  api,
  provider,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const names = ["a", "b", "c", "d", "e", "f"];
  writeFiles(chat.workspace, Object.fromEntries(names.map((name) => [name, "1\n2\n"])));
  provider.script("Broken child", [{ status: 400, message: "No luck" }]);
  await ui.open(chat);
  await ui.send(
    provider.script(
      "Fold",
      ...names.map((name) => [{ think: "Next" }, read(name)]),
      [exec("echo one"), exec("echo two")],
      [exec("echo why; exit 3")],
      [call("write_file", { file_path: "g", content: "fresh\n" })],
      [call("run_subagent", { prompt: "Broken child" })],
      ["Over."],
    ),
  );
  await expect(ui.conversation).toContainText(/Over\..*1 file changed/s);
  await ui.expectSameAfterReload();
  const visible = ui.cards.filter({ visible: true });
  await expect(visible).toHaveText([
    /Failed.*why\s*\[exit code 3\]/s,
    /^Wroteg\+1 −0Done([\d.]+ s)?$/,
    /Failed.*No luck/s,
  ]);
  await ui.button("Read a, b, c, d and 2 more, ran 2 commands").click();
  await expect(visible).toHaveCount(11);
  await expect(ui.cards.first()).toHaveText(/^Reada2 linesDone([\d.]+ s)?$/);
  expect((await ui.cards.first().boundingBox()).height).toBeLessThan(36);
});

test("a bug fix of 31 calls fits two screens, and its end says what happened", async ({
  ui,
  api,
  provider,
  page,
}) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  const names = ["cart", "price", "tax", "discount", "invoice", "format", "locale", "round"].map(
    (name) => `src/billing/${name}.js`,
  );
  const workspace = writeFiles(scratchFolder(), {
    ...Object.fromEntries(names.map((name) => [name, "exports.rate = 1;\n"])),
    "tax.test.js": `require("node:test")("adds the tax", () => require("node:assert/strict").equal(require("./src/billing/tax").rate, 3));`,
  });
  const edit = (index, old_string, new_string) => [
    call("edit_file", { file_path: names[index], old_string, new_string }),
  ];
  const plan = (done) => [
    call("update_todos", {
      todos: ["Find it", "Mend it"].map((text, index) => ({
        text,
        status: index < done ? "done" : "pending",
      })),
    }),
  ];
  const tests = [exec("node --test")];
  const search = (pattern) => [call("search_files", { pattern })];
  const chat = await api.chat({ workspace, approval_mode: "allow-all" });
  const messages = await chat.run(
    provider.script(
      "The tax is wrong",
      ["I'll find where the tax is worked out.", ...plan(0)],
      [
        ...search("tax"),
        ...search("rate"),
        exec("ls src"),
        exec("ls"),
        read("src/vat.js"),
        ...names.map(read),
      ],
      tests,
      ["The rate is stale in several places.", ...plan(1)],
      ...[2, 0, 1].map((index) => edit(index, "1", "2")),
      tests,
      [...search("rate = 2"), read(names[2]), read("tax.test.js")],
      ...[2, 0, 1].map((index) => edit(index, "2", "3")),
      [read(names[2]), exec("node --check src/billing/tax.js"), ...search("rate = 3")],
      tests,
      plan(2),
      ["The rate is now 3 everywhere, and the tests pass."],
    ),
  );
  expect(payloads(messages, "tool_call")).toHaveLength(31);
  await ui.open(chat);
  await expect(ui.conversation).toContainText(/3 files changed, \+3 −3node --testpassed/);
  await expect(ui.button("Load earlier history")).toBeHidden();
  await expect(ui.cards.filter({ visible: true }).last()).toHaveText(/^Rannode --testpass 1Done/);
  const shown = await ui.conversation.innerText();
  expect(shown).toContain("not ok 1 - adds the tax");
  expect(shown).not.toMatch(/duration_ms|old_string|Checklist|\d ms|search_files/);
  expect(await ui.conversation.evaluate((box) => box.scrollHeight / box.clientHeight)).toBeLessThan(2);
  await page.screenshot({ path: test.info().outputPath("fix.png") });
});

test("cards tell a job's end, a skipped question and a subagent's files, and Enter in an answer leaves the composer alone", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  provider.script("Writer", [call("write_file", { file_path: "child.txt", content: "x\n" })], ["Written."]);
  const job = exec("until test -e go; do sleep 0.05; done; exit 7", { background: true });
  await chat.run(provider.script("Start", [job, call("run_subagent", { prompt: "Writer" })]));
  await chat.ok("PATCH", "", { approval_mode: "ask-writes" });
  await ui.open(chat);
  await expect(ui.cards.first()).toContainText("is running");
  writeFileSync(join(chat.workspace, "go"), "");
  await expect(ui.cards.first()).toContainText(/exit code 7/);
  await expect(ui.subagents.getByRole("list", { name: "Changed files" })).toContainText("child.txt");

  const ask = [call("ask_user", { question: "Which **port**?" })];
  await ui.send(
    provider.script(
      "Ask",
      [call("update_todos", { todos: [{ text: "Wait", status: "pending" }] })],
      ask,
      ask,
      [never()],
    ),
  );
  await expect(page.getByRole("group", { name: "Question" }).locator("strong")).toHaveText("port");
  await ui.button("Skip").click();
  await expect(ui.conversation).toContainText("Which port? Skipped");
  await page.getByLabel("Your answer").fill("80");
  await ui.button("Answer").hover();
  await page.keyboard.press("Enter");
  await expect(ui.box).toBeFocused();
  await expect(ui.box).toHaveValue("");
  await ui.button("Stop").click();
  await expect(page.getByRole("region", { name: "Checklist" })).toBeHidden();
});

test("running calls say what they do and for how long, and an approval off screen has a bar that leads to it", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  const said = gate();
  provider.script("Busy child", [exec("seq 9999; until test -e go; do sleep 0.05; done")], [exec("touch x")]);
  await ui.open(chat);
  await ui.send(
    provider.script("Watch", [
      call("run_subagent", { prompt: "Busy child" }),
      said,
      "Filler.\n\n".repeat(60),
    ]),
  );
  await ui.button("Approve").click();
  await expect(ui.subagents).toContainText(/Running[1-9]\d* sRunning seq 9999/);
  const toggle = ui.subagents.getByRole("button").first();
  await toggle.click();
  await expect(ui.cards.last()).toContainText("Live output stops at 30,000 characters");
  writeFileSync(join(chat.workspace, "go"), "");
  await page.getByLabel("Reason for a denial").fill("Half a reas");
  await toggle.click();
  await expect(page.getByLabel("Reason for a denial")).toHaveValue("Half a reas");

  const bar = ui.button("An approval is waiting");
  await expect(bar).toBeHidden();
  said.open();
  await page.getByText("Filler.").nth(59).scrollIntoViewIfNeeded();
  await bar.click();
  await expect(ui.button("Approve")).toBeInViewport();
  await expect(bar).toBeHidden();
  await page.keyboard.press("Tab");
  await expect(ui.button("Approve")).toBeFocused();
  await chat.ok("POST", "/abort");
});

test("a hit in a subagent's folded output opens the cards around it, also for an Enter that came before the results", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  provider.script("Digger", [
    exec("true"),
    exec("seq 300; echo Ök$((0))api | tr -d 0; seq 300"),
    exec("true"),
  ]);
  await chat.run(
    provider.script("Dig", [call("run_subagent", { prompt: "Digger" })], ["Filler.\n\n".repeat(60)]),
  );
  for (let index = 0; index < 35; index++) await chat.send(`Wombat ${index}`, { when_busy: "queue" });
  await chat.idle();

  await expect(ui.box).toBeFocused();
  const answered = gate();
  await page.route("**/api/search?*", (route) => answered.then(() => route.continue()));
  await page.keyboard.press("Control+k");
  await page.keyboard.type("okapi");
  await page.keyboard.press("Enter");
  answered.open();
  await expect.poll(() => highlighted(page)).toEqual([{ text: "Ökapi", isSeen: true }]);

  await page.keyboard.press("Control+k");
  await page.keyboard.type("wombat");
  await page.getByRole("option", { name: "Show more matches" }).click();
  await expect(page.getByRole("option")).toHaveCount(35);
  await page.getByRole("combobox").fill("show files");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("tab", { name: "Files", selected: true })).toBeVisible();
});

test("a chat's title leads to that chat, although a newer one mentions it", async ({ ui, api, page }) => {
  const [named, newer] = [await api.chat(), await api.chat()];
  await named.run("Plan the zebra migration");
  await named.ok("PATCH", "", { title: "Zebra migration" });
  await newer.run("Do this after the zebra migration");
  await newer.ok("PATCH", "", { title: "Another matter" });
  await expect(ui.box).toBeFocused();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("zebra migration");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(`/chat/${named.id}`);
});

test("the inspector names a lane's command and its time, and says what a request's body is made from", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  await chat.send(provider.script("Lanes", [exec("echo lane")], ["Nearly", never()]));
  await expect.poll(() => provider.requestsWith("Lanes")).toHaveLength(2);
  await page.goto(`/chat/${chat.id}/trace`);
  await expect(page.locator("[data-lane=tool]")).toHaveText(/echo lane[\d.]+ m?s$/);
  await ui.button("Request body").click();
  await expect(page.getByText("today's provider settings")).toBeVisible();
  await chat.ok("POST", "/abort");
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, gate } from "@/lib/testing/mock-provider";
import { writeFiles } from "@/lib/testing/tool-rig";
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

test("runs of calls fold into one line across turns and pages, and failures, diffs and subagents stay in view", async ({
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
  await expect(ui.conversation).toContainText(/\+fresh.*Over\..*1 file changed/s);
  await ui.expectSameAfterReload();
  const visible = ui.cards.filter({ visible: true });
  await expect(visible).toHaveText([
    /Failed.*why\s*\[exit code 3\]/s,
    /^Wroteg\+1 −0.*\+fresh/s,
    /Failed.*No luck/s,
  ]);
  await ui.button("Read 6 files, ran 2 commands").click();
  await expect(visible).toHaveCount(11);
  await expect(ui.cards.first()).toHaveText(/^Reada2 linesDone[\d.]+ m?s$/);
  expect((await ui.cards.first().boundingBox()).height).toBeLessThan(36);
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

import sharp from "sharp";
import { STARTERS } from "@/lib/common/demo-prompts";
import { call } from "@/lib/testing/mock-provider";
import { writeFiles } from "@/lib/testing/tool-rig";
import { expect, never, test } from "../support/fixtures";

test("the demo shows a checklist, a question, a chart, a job and an undo", async ({ ui, api, page }) => {
  const chat = await api.chat({ provider: "demo", approval_mode: "auto" });
  await ui.open(chat);
  await ui.send(STARTERS.tour.prompt);
  const checklist = page.getByRole("region", { name: "Checklist" });
  await expect(page.getByRole("group", { name: "Question" })).toContainText("Which colour");
  await page.getByLabel("Your answer").fill("Half typed");
  await page.reload();
  await expect(checklist).toContainText(/0 of 3 done.*Draw the chart/);
  await expect(page.getByLabel("Your answer")).toHaveValue("Half typed");
  await ui.button("Indigo").dblclick();
  if (!(await api.ok("GET", "/api/settings")).sandboxed) await chat.approve();

  await expect(ui.conversation.getByRole("img", { name: /weekday/ })).toHaveJSProperty("naturalWidth", 420);
  await expect(ui.conversation).toContainText(/AskedWhich colour.*Indigo.*1 file changed/s);
  await expect(checklist).toHaveText("3 of 3 done");
  await ui.expectSameAfterReload();
  const mark = page.getByRole("img", { name: "Has a job running" });
  await expect(mark).toBeVisible();
  await ui.button("Jobs").click();
  const jobs = page.getByRole("list", { name: "Jobs" });
  await expect(jobs).toContainText("chart.svg is there");
  await ui.button("Undo").click();
  await page.getByRole("dialog", { name: /Undo/ }).getByRole("button", { name: /^Undo/ }).click();
  await expect(jobs).toContainText("chart.svg is gone");
  await ui.button("Stop job").click();
  await expect(jobs).toContainText("It was stopped.");
  await expect(mark).toBeHidden();
});

test("a card shows its picture and cancels its subagent, / offers skills, and a question is answered from Approvals", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat();
  writeFiles(chat.workspace, {
    "a.png": await sharp({ create: { width: 9, height: 9, channels: 3, background: "teal" } })
      .png()
      .toBuffer(),
    ".claude/skills/review/SKILL.md": "---\nname: review\ndescription: Looks closely.\n---\nLook.",
  });
  provider.script("Stuck", ["A first finding", never()]);
  provider.script(
    "/review it",
    [call("read_file", { file_path: "a.png" }), call("run_subagent", { prompt: "Stuck" })],
    [call("ask_user", { question: "Go on?" })],
    ["Thanks."],
  );
  await ui.open(chat);
  await ui.box.pressSequentially("/rev");
  await page.getByRole("option", { name: /review.*Looks closely/ }).click();
  await ui.box.pressSequentially("it");
  await ui.box.press("Enter");
  await expect(ui.conversation.getByRole("img", { name: "a.png" })).toHaveJSProperty("naturalWidth", 9);
  await expect(ui.conversation).toContainText(/With the skill review.*A first finding/s);
  await ui.button("Cancel this subagent").click();
  await expect(ui.conversation).toContainText(/Stopped([\d.]+ s)?A first findingAsk.*Go on\?.*Answer/s);
  await ui.expectSameAfterReload();

  await page.goto("/approvals");
  await page.getByLabel("Your answer").fill("Yes, <b>do</b>");
  await ui.button("Answer").click();
  await chat.idle();
  expect(provider.requests.at(-1).messages.at(-1).content).toBe("Yes, <b>do</b>");

  await ui.open(chat);
  await ui.choose("More", "Limit the cost of a task");
  await page.getByLabel("Most that one task may cost").fill("$0,50");
  await ui.button("Save").click();
  await expect(page.getByRole("note")).toContainText("has no prices");
  expect((await chat.ok("GET", "")).session.max_cost).toBe(0.5);
});

test("a job that Regenerate leaves behind still shows, and can be stopped", async ({
  ui,
  api,
  provider,
  page,
}) => {
  const chat = await api.chat({ approval_mode: "allow-all" });
  const serve = call("exec_command", { cmd: "echo listening; sleep 600", background: true });
  await chat.run(provider.script("Serve", [serve], ["Serving"], ["Regenerated"]));
  await ui.open(chat);
  await ui.button("Regenerate").last().click();
  await expect(ui.conversation).toContainText("Regenerated");
  const mark = page.locator("[aria-current=page]").getByRole("img", { name: "Has a job running" });
  await expect(mark).toBeVisible();
  await ui.button("Jobs").click();
  await expect(page.getByRole("list", { name: "Jobs" })).toContainText("listening");
  await ui.button("Stop job").click();
  await expect(mark).toBeHidden();
  const { jobs } = await chat.ok("GET", "/jobs");
  expect(jobs).toMatchObject([{ state: "ended" }]);
  await expect(page.getByRole("tabpanel")).toContainText(jobs[0].ending);
  await page.reload();
  await expect(page.getByRole("tabpanel")).toContainText(jobs[0].ending);

  await chat.run(provider.script("Later", [serve], ["Serving again"]));
  await expect(ui.button("Stop job")).toBeVisible();
});

import { basename } from "node:path";
import { expect, test } from "../support/fixtures";
import { buggyRepository, shell } from "../support/undo";

test("a project outlasts 50 newer chats, a row keeps its version, and the branch follows a checkout", async ({
  ui,
  api,
  page,
}) => {
  const workspace = buggyRepository();
  for (let count = 1; count <= 8; count++) await api.chat({ workspace, title: `Loom ${count}` });
  const chat = await api.chat({ workspace });
  const before = (await chat.run("Spindles")).find(({ payload }) => payload.role === "user").id;
  await chat.ok("POST", "/fork", { before, as_version: true, input: [{ type: "text", text: "Yarn" }] });
  await Promise.all(Array.from({ length: 51 }, () => api.chat({ title: "Newer" })));

  const project = page.getByRole("list", { name: basename(workspace) }).getByRole("link");
  await page.reload();
  await expect(project).toHaveText(["Yarn", "Loom 8", "Loom 7", "Loom 6", "Loom 5"]);
  await ui.button("Show more").click();
  await expect(project).toHaveCount(9);
  await expect(ui.button("Show more")).toBeHidden();

  await project.first().click();
  await ui.button("Previous version").click();
  await expect(project.first()).toHaveText("Spindles");
  await page.goto("/");
  await project.first().click();
  await expect(page).toHaveURL(`/chat/${chat.id}`);
  await chat.ok("PATCH", "", { title: "Renamed" });
  await expect(project.first()).toHaveText("Renamed");

  const header = page.getByRole("main").locator("header");
  await expect(header.getByLabel("Branch")).toBeVisible();
  shell(workspace, "git checkout -qb elsewhere");
  await expect(header).toContainText("elsewhere");

  await ui.button("Search").click();
  await page.keyboard.type("loom 1");
  await expect(page.getByRole("option")).toContainText(["Loom 1"]);
});

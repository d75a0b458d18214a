import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { freshInstallation } from "@/lib/testing/databases";
import { findProgram, IS_THOROUGH, lacks, listenOnLoopback, scratchFolder } from "@/lib/testing/machine";
import { hasSandbox, writeFiles } from "@/lib/testing/tool-rig";
import { portsOf } from "../support/apps";
import { test as base, expect } from "../support/fixtures";
import { exec, runTask } from "../support/undo";

const MODULES = resolve("node_modules");
const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async outside({}, use) {
    const site = createServer((_, response) => response.end(String(outside.visits++)));
    const outside = { visits: 0, host: `127.0.0.1:${await listenOnLoopback(site)}` };
    await use(outside);
    site.close().closeAllConnections();
  },
  server: async ({ startServer, outside }, use) =>
    use(
      await startServer({
        ...(await freshInstallation()),
        WEFT_SANDBOX_READ: MODULES,
        WEFT_FETCH_ALLOW: outside.host,
      }),
    ),
});
test.beforeEach(async () => test.skip(!(await hasSandbox())));

const frameOf = (page) => page.frameLocator("iframe[title=Preview]");

test("a Vite app opens from a reply on a click, reloads hot, and reaches only its own origin and the chat's hosts", async ({
  ui,
  api,
  server,
  page,
  provider,
  context,
  outside,
}) => {
  const workspace = writeFiles(scratchFolder(), {
    "index.html":
      '<!doctype html><h1></h1><input aria-label="Kept"><script type="module" src="/main.js"></script>',
    "main.js": 'document.querySelector("h1").textContent = "First"; import.meta.hot.accept();',
  });
  const chat = await api.chat({ workspace, approval_mode: "allow-all" });
  await chat.run(
    provider.script(
      "Serve",
      [exec(`node ${MODULES}/vite/bin/vite.js`, { background: true })],
      ["It runs at `localhost:5173/?from=reply`."],
    ),
  );
  await portsOf(chat);
  await ui.open(chat);
  await expect(ui.cards.getByRole("link", { name: "localhost:5173", exact: true })).toBeVisible();
  await ui.conversation.getByRole("link", { name: "localhost:5173/?from=reply" }).click();
  const app = frameOf(page);
  await expect(app.getByRole("heading")).toHaveText("First");
  await expect(page.getByRole("combobox", { name: "Address" })).toHaveValue("localhost:5173/?from=reply");

  await app.getByLabel("Kept").fill("typed");
  await runTask(chat, provider, [exec("sed -i s/First/Second/ main.js")]);
  await expect(app.getByRole("heading")).toHaveText("Second");
  await expect(app.getByLabel("Kept")).toHaveValue("typed");

  for (const [name, width] of [
    ["Phone width", 390],
    ["Desktop width", 1280],
  ]) {
    await ui.button(name).click();
    await expect.poll(() => app.locator("html").evaluate(() => innerWidth)).toBe(width);
  }
  await app.locator("html").evaluate(() => history.pushState(null, "", "/cart#top"));
  await expect(page.getByRole("combobox", { name: "Address" })).toHaveValue("localhost:5173/cart#top");
  await page.route("**/ports", (route) => route.abort(), { times: 1 });
  await page.waitForEvent("requestfailed", (request) => request.url().endsWith("/ports"));
  await page.waitForResponse("**/ports");
  await expect(app.getByLabel("Kept")).toHaveValue("typed");
  await ui.button("Reload").click();
  await expect(app.getByLabel("Kept")).toHaveValue("");
  expect(await app.locator("html").evaluate(() => location.pathname)).toBe("/cart");

  const [tab] = await Promise.all([
    context.waitForEvent("page"),
    page.getByRole("link", { name: "Open in a tab" }).click(),
  ]);
  await expect(tab.getByRole("heading")).toHaveText("Second");
  const tries = () =>
    tab.evaluate(
      (addresses) =>
        Promise.all(
          addresses.map((address) =>
            fetch(address, { mode: "no-cors", credentials: "include" }).then(
              () => "reached",
              () => "refused",
            ),
          ),
        ),
      [`${server.url}/api/me`, `http://${outside.host}`, "/main.js"],
    );
  expect([await tries(), outside.visits, await tab.evaluate(() => document.cookie)]).toEqual([
    ["refused", "refused", "reached"],
    0,
    "",
  ]);
  await api.ok("POST", "/api/rules", { hosts: [outside.host], workspace });
  await tab.reload();
  expect(await tries()).toEqual(["refused", "reached", "reached"]);
  await tab.close();
  await page.reload();
  await expect(ui.button("Open localhost:5173")).toBeVisible();
  await expect(page.locator("iframe")).toHaveCount(0);
});

test("a Python server keeps a sign-in in the frame, and the tab says when nothing listens", async ({
  ui,
  api,
  page,
  provider,
}) => {
  test.skip(lacks("Python", findProgram("python3")));
  const workspace = writeFiles(scratchFolder(), {
    "app.py": `from wsgiref.simple_server import make_server
def app(environ, start):
    start("200 OK", [("Content-Type", "text/html"), ("Set-Cookie", "session=1; HttpOnly"), ("X-Frame-Options", "DENY")])
    return [f"<h1>{environ['PATH_INFO']} {environ.get('HTTP_COOKIE')}</h1>".encode()]
print("Serving on http://0.0.0.0:8000/first.", flush=True)
make_server("", 8000, app).serve_forever()`,
  });
  const chat = await api.chat({ workspace, approval_mode: "allow-all" });
  await runTask(chat, provider, [exec("python3 app.py", { background: true })]);
  await ui.open(chat);
  await ui.button("Jobs").click();
  await page.getByRole("link", { name: "http://0.0.0.0:8000/first", exact: true }).click();
  await expect(frameOf(page).getByRole("heading")).toHaveText("/first None");
  await page.getByRole("combobox", { name: "Address" }).fill("second");
  await page.keyboard.press("Enter");
  await expect(frameOf(page).getByRole("heading")).toHaveText("/second session=1");
  await chat.ok("DELETE", `/jobs/${(await chat.ok("GET", "/jobs")).jobs[0].id}`);
  await expect(page.getByText("No job of this chat listens on port 8000 now.")).toBeVisible();
});

if (IS_THOROUGH)
  test("a Next.js app reloads hot", async ({ ui, api, page, provider }) => {
    test.slow();
    const workspace = writeFiles(scratchFolder(), {
      "package.json": "{}",
      "app/layout.js":
        "export default function Layout({ children }) { return <html><body>{children}</body></html> }",
      "app/page.js":
        '"use client"; export default function Page() { return <><h1>First</h1><input aria-label="Kept" /></> }',
    });
    symlinkSync(MODULES, join(workspace, "node_modules"));
    const chat = await api.chat({ workspace, approval_mode: "allow-all" });
    await runTask(chat, provider, [
      exec("NEXT_TELEMETRY_DISABLED=1 node_modules/.bin/next dev --webpack", { background: true }),
    ]);
    await portsOf(chat);
    await ui.open(chat);
    const connected = page.waitForEvent("console", {
      predicate: (said) => said.text().includes("[HMR] connected"),
      timeout: 120_000,
    });
    await ui.cards.getByRole("link", { name: "localhost:3000", exact: true }).click();
    await connected;
    await frameOf(page).getByLabel("Kept").fill("typed");
    await runTask(chat, provider, [exec("sed -i s/First/Second/ app/page.js")]);
    await expect(frameOf(page).getByRole("heading", { name: "Second" })).toBeVisible();
    await expect(frameOf(page).getByLabel("Kept")).toHaveValue("typed");
  });

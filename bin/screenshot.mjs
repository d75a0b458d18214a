// Takes the README's picture from the real server, with the demo model at the end of a task.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ensureChromium } from "./chromium.mjs";
import { prepare, ROOT } from "./setup.mjs";

prepare("cli", "pages");
const { chromium } = await import("@playwright/test");
const browser = await chromium.launch({
  executablePath: await ensureChromium(),
  args: ["--disable-background-networking"],
});
const folder = mkdtempSync("/tmp/weft-");
const project = join(folder, "weekdays");
execFileSync("git", ["init", "--quiet", "--initial-branch=main", project]);
const server = spawn(
  process.execPath,
  [join(ROOT, "bin/weft.mjs"), "--no-open", "--port", "0", "--data-dir", join(folder, "data")],
  {
    cwd: folder,
    env: { NODE_ENV: "production", PATH: process.env.PATH },
  },
);
try {
  let link;
  while (!link) link = /http:\S+token=\S+/.exec(String(await once(server.stdout, "data")))?.[0];
  const page = await browser.newPage({
    viewport: { width: 1400, height: 1010 },
    deviceScaleFactor: 1.5,
    reducedMotion: "reduce",
  });
  /** @param {string | RegExp} name */
  const button = (name) => page.getByRole("button", { name, disabled: false });
  await page.goto(link);
  await page.request.patch(new URL("/api/settings", link).href, {
    headers: { authorization: `Bearer ${new URL(link).searchParams.get("token")}` },
    data: { default_approval_mode: "auto" },
  });
  await page.reload();
  await button("Watch it think").click();
  await button("Regenerate").waitFor();
  await page.goto(link);
  await button("Workspace").click();
  await page.getByLabel("Folder on the server").fill(project);
  await page.keyboard.press("Enter");
  await button("See a whole task").click();
  await button("Indigo").click();
  await button(/^Undo$/).waitFor();
  await button("Jobs").click();
  await page.getByText(/(chart\.svg is there\s.*){4}/s).waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
} finally {
  await browser.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
}

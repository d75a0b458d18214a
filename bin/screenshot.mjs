// Takes the README's picture from the real server, with the demo model at a pending approval.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ensureChromium } from "./chromium.mjs";
import { buildCli, buildPages, install, ROOT } from "./setup.mjs";

install();
await buildCli();
buildPages();
const { chromium } = await import("@playwright/test");
const browser = await chromium.launch({
  executablePath: await ensureChromium(),
  args: ["--disable-background-networking"],
});
const folder = mkdtempSync("/tmp/weft-");
const server = spawn(
  process.execPath,
  [join(ROOT, "bin/weft.mjs"), "--no-open", "--port", "0", "--data-dir", folder],
  {
    cwd: folder,
    env: { NODE_ENV: "production", PATH: process.env.PATH },
  },
);
try {
  let link;
  while (!link) link = /http:\S+token=\S+/.exec(String(await once(server.stdout, "data")))?.[0];
  const page = await browser.newPage({
    viewport: { width: 1200, height: 820 },
    deviceScaleFactor: 1.5,
    reducedMotion: "reduce",
  });
  for (const starter of ["Watch it think", "Delegate to subagents"]) {
    await page.goto(link);
    await page.getByRole("button", { name: starter }).click();
    await page.getByRole("button", { name: /^(Regenerate|Approve)$/ }).waitFor();
  }
  await page.getByText("no files yet").waitFor();
  await page.getByRole("button", { name: "Approve", disabled: false }).waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
} finally {
  await browser.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
}

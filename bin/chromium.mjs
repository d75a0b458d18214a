import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { run, runInstalled } from "./setup.mjs";

export const PLAYWRIGHT = "@playwright/test/cli.js";

/** @returns {Promise<string | undefined>} */
async function findChromium() {
  const { chromium } = await import("@playwright/test");
  const folders = (process.env.PATH ?? "").split(delimiter);
  // The headless shell opens no browser window for each test, and so takes less CPU.
  const onPath = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"].flatMap(
    (name) => folders.map((folder) => join(folder, name)),
  );
  return process.env.WEFT_CHROMIUM || [...onPath, chromium.executablePath()].find((path) => existsSync(path));
}

/** @returns {Promise<string>} */
export async function ensureChromium() {
  if (!(await findChromium())) {
    console.error("Installing Chromium…");
    if (process.getuid?.() === 0 && existsSync("/etc/debian_version") && !existsSync("/etc/lsb-release")) {
      run("apt-get", ["update", "-qq"]);
      run("apt-get", ["install", "-y", "-qq", "chromium-headless-shell"], {
        DEBIAN_FRONTEND: "noninteractive",
      });
    } else runInstalled(PLAYWRIGHT, ["install", "chromium"]);
  }
  return (await findChromium()) ?? "";
}

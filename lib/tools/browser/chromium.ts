import { accessSync, constants, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { searchPath } from "../commands/environment";

/** The headless shell starts soonest, and calls none of its maker's services. */
const NAMES = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
];

/** Chromium's path: the one that the setting names, or else the first on the PATH. */
export function findChromium(setting: string | undefined): string | undefined {
  const candidates = (setting ? [setting] : NAMES).flatMap((name) =>
    isAbsolute(name) ? name : searchPath().map((folder) => join(folder, name)),
  );
  return candidates.find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

// What the scripts share. It runs before anything is installed, so it uses only Node itself.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/**
 * Runs a program with its output shown, and ends this process if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
export function run(program, args, env = {}) {
  const { status, error } = spawnSync(program, args, {
    cwd: ROOT,
    stdio: "inherit",
    env: { ...process.env, ...env },
  });
  if (error) console.error(`${program} couldn't be run: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs a script of an installed package.
 * @param {string} script
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
export function runInstalled(script, args, env) {
  run(process.execPath, [join(ROOT, "node_modules", script), ...args], env);
}

/**
 * Installs the packages and builds the targets, as far as they are out of date. That takes much memory,
 * so it happens in a process of its own, which is gone when this one goes on.
 * @param {("cli" | "pages" | "bench")[]} targets
 */
export function prepare(...targets) {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(
      `Weft needs Node 20.19 or later, and this is ${process.versions.node}: install a newer Node.`,
    );
    process.exit(1);
  }
  run(process.execPath, ["bin/build.mjs", "packages", ...targets]);
}

// Brings a checkout up to date. It runs before anything is installed, so it uses only Node itself.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const SOURCES = [
  "app",
  "components",
  "lib",
  "db",
  "proxy.ts",
  "next.config.ts",
  "postcss.config.mjs",
  "package.json",
  "package-lock.json",
];
const NOT_SHIPPED = /\.test\.ts$|^lib[\\/]testing/;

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
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/**
 * Does the work unless `stamp` shows that it was done for these very files.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => void} work
 */
function whenChanged(stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesIn))
    if (!NOT_SHIPPED.test(file)) hash.update(file).update(readFileSync(join(ROOT, file)));
  const digest = hash.digest("hex");
  const path = join(ROOT, stamp);
  if (existsSync(path) && readFileSync(path, "utf8") === digest) return;
  work();
  writeFileSync(path, digest);
}

export function install() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(
      `Weft needs Node 20.19 or later, and this is ${process.versions.node}: install a newer Node.`,
    );
    process.exit(1);
  }
  whenChanged("node_modules/.weft-installed", ["package-lock.json"], () => {
    console.error("Installing packages…");
    run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  });
}

/**
 * Bundles a TypeScript entry point into `dist/`, since Node 20 can't run it as it is.
 * @param {string} entry
 * @param {string} name
 */
export async function bundle(entry, name) {
  const { build } = await import("esbuild");
  await build({
    absWorkingDir: ROOT,
    entryPoints: { [name]: entry },
    outdir: "dist",
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: name === "cli" || name === "document-reader",
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
  });
}

export async function buildWorkers() {
  await Promise.all([
    bundle("lib/tools/text/worker.ts", "text-worker"),
    bundle("lib/tools/documents/reader.ts", "document-reader"),
    bundle("lib/checkpoints/worker.ts", "checkpoint-worker"),
    // unpdf comes without these. They are all that Weft takes from pdfjs-dist, with their licence.
    cp(join(ROOT, "node_modules/pdfjs-dist/cmaps"), join(ROOT, "dist/cmaps"), { recursive: true }),
  ]);
}

export async function buildCli() {
  await Promise.all([bundle("lib/cli/main.ts", "cli"), buildWorkers()]);
}

export function buildPages() {
  whenChanged(".next/weft-built", SOURCES, () => {
    console.error("Building…");
    runInstalled("next/dist/bin/next", ["build"], { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" });
  });
}

// Brings the named targets of a checkout up to date. It may run before anything is installed.
import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { lockBuild } from "./build-lock.mjs";
import { ROOT, run, runInstalled } from "./setup.mjs";

const SOURCES = ["lib", "db", "package.json", "package-lock.json", "bin/build.mjs"];
const NOT_SHIPPED = /\.test\.ts$|^lib[\\/]testing/;

/** @type {Record<string, { stamp: string, inputs: string[], make(): unknown }>} */
const TARGETS = {
  packages: {
    stamp: "node_modules/.weft-installed",
    inputs: ["package-lock.json"],
    make() {
      console.error("Installing packages…");
      run("npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
    },
  },
  cli: {
    stamp: "dist/weft-built",
    inputs: SOURCES,
    async make() {
      await bundle("lib/tools/text/worker.ts", "text-worker");
      await bundle("lib/tools/documents/reader.ts", "document-reader");
      await bundle("lib/checkpoints/worker.ts", "checkpoint-worker");
      await bundle("lib/copies/worker.ts", "copy-worker");
      await bundle("lib/tools/browser/driver.ts", "browser-driver");
      await bundle("lib/cli/main.ts", "cli");
      // unpdf comes without these. They are taken from pdfjs-dist, with their licence.
      cpSync("node_modules/pdfjs-dist/cmaps", "dist/cmaps.new", { recursive: true });
      rmSync("dist/cmaps", { recursive: true, force: true });
      renameSync("dist/cmaps.new", "dist/cmaps");
    },
  },
  pages: {
    stamp: ".next/weft-built",
    inputs: [...SOURCES, "app", "components", "proxy.ts", "next.config.ts", "postcss.config.mjs"],
    make() {
      console.error("Building…");
      runInstalled("next/dist/bin/next", ["build"], { NEXT_TELEMETRY_DISABLED: "1", NODE_ENV: "production" });
    },
  },
  bench: {
    stamp: "dist/bench-built",
    inputs: [...SOURCES, "bench", "lib/testing"],
    make: () => bundle("bench/main.ts", "bench"),
  },
};

/**
 * Bundles a TypeScript entry point into `dist/`, since Node 20 can't run it as it is.
 * Each file appears whole, and after the chunks that it imports, because a server may be running from there.
 * @param {string} entry
 * @param {string} name
 */
async function bundle(entry, name) {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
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
    write: false,
  });
  mkdirSync("dist", { recursive: true });
  const isEntry = (/** @type {{ path: string }} */ { path }) => Number(path.endsWith(`${name}.mjs`));
  for (const { path, contents } of outputFiles.sort((a, b) => isEntry(a) - isEntry(b))) {
    writeFileSync(`${path}.new`, contents);
    renameSync(`${path}.new`, path);
  }
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/** @param {string[]} inputs */
function digestOf(inputs) {
  const hash = createHash("sha256");
  for (const input of inputs)
    for (const file of filesIn(input))
      if (NOT_SHIPPED.test(input) || !NOT_SHIPPED.test(file)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

process.chdir(ROOT);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : ["cli", "pages"];
/** @type {Promise<void> | undefined} */
let lock;
for (const { stamp, inputs, make } of wanted.flatMap((name) => TARGETS[name] ?? [])) {
  const digest = digestOf(inputs);
  const isCurrent = () => existsSync(stamp) && readFileSync(stamp, "utf8") === digest;
  if (isCurrent()) continue;
  lock ??= lockBuild();
  await lock;
  // Whoever held the lock may have made it meanwhile.
  if (isCurrent()) continue;
  rmSync(stamp, { force: true });
  await make();
  writeFileSync(stamp, digest);
}

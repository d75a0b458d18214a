import { ensureChromium } from "./chromium.mjs";
import { buildCli, buildPages, bundle, install, run } from "./setup.mjs";

install();
const WEFT_CHROMIUM = await ensureChromium();
await buildCli();
buildPages();
await bundle("bench/main.ts", "bench");
run(process.execPath, ["dist/bench.mjs", ...process.argv.slice(2)], { WEFT_CHROMIUM });

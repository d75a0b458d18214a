import { ensureChromium } from "./chromium.mjs";
import { prepare, run } from "./setup.mjs";

prepare("cli", "pages", "bench");
const WEFT_CHROMIUM = await ensureChromium();
run(process.execPath, ["dist/bench.mjs", ...process.argv.slice(2)], { WEFT_CHROMIUM });

// What `npm test` runs: sets up whatever is missing, then Vitest, then Playwright on the production build.
import { ensureChromium, PLAYWRIGHT } from "./chromium.mjs";
import { buildCli, buildPages, install, runInstalled } from "./setup.mjs";

install();
const WEFT_CHROMIUM = await ensureChromium();
runInstalled("vitest/vitest.mjs", ["run"]);
await buildCli();
buildPages();
runInstalled(PLAYWRIGHT, ["test"], { WEFT_CHROMIUM });

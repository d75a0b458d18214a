// What `npm test` runs: sets up whatever is missing, then Vitest, then Playwright on the production build.
import { ensureChromium, PLAYWRIGHT } from "./chromium.mjs";
import { prepare, runInstalled } from "./setup.mjs";

prepare("cli", "pages");
const WEFT_CHROMIUM = await ensureChromium();
runInstalled("vitest/vitest.mjs", ["run"]);
runInstalled(PLAYWRIGHT, ["test"], { WEFT_CHROMIUM });

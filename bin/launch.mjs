// What the npm scripts run: installs and builds whatever is missing, then becomes the `weft` command.
import { buildCli, buildPages, install } from "./setup.mjs";

install();
await buildCli();
if (process.argv[2] === "serve" && !process.argv.includes("--dev")) buildPages();
await import("./weft.mjs");

// What the npm scripts run: installs and builds whatever is missing, then becomes the `weft` command.
import { prepare } from "./setup.mjs";

if (process.argv[2] === "serve" && !process.argv.includes("--dev")) prepare("cli", "pages");
else prepare("cli");
await import("./weft.mjs");

import { buildCli, buildPages } from "./setup.mjs";

await buildCli();
buildPages();

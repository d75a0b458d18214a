import { rmSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { buildWorkers } from "../../bin/setup.mjs";
import { lacks, scratchFolder } from "./machine";
import { Cluster, HAS_POSTGRES } from "./postgres";

/** One PostgreSQL for the run, and one empty embedded database for tests to copy. */
export default async function setup() {
  await buildWorkers();
  const folder = scratchFolder();
  process.env.WEFT_TEST_FOLDER = folder;
  await (await PGlite.create(join(folder, "template"))).close();
  const cluster = lacks("PostgreSQL", HAS_POSTGRES) ? undefined : await Cluster.create();
  process.env.WEFT_TEST_POSTGRES = cluster?.url ?? "";
  return () => {
    cluster?.remove();
    rmSync(folder, { recursive: true, force: true });
  };
}

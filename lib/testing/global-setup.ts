import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { connect } from "@/db/connection";
import { migrate } from "@/db/migrate";
import { prepare } from "../../bin/setup.mjs";
import { lacks, scratchFolder } from "./machine";
import { Cluster, createDatabase, HAS_POSTGRES } from "./postgres";

/** Making one takes seconds, so it is kept until the next install. */
const EMPTY_DATABASE = resolve("node_modules/.cache/weft/empty-database");

async function migrateAt(location) {
  const connection = await connect(location);
  await migrate(connection.db).finally(connection.close);
}

/** One PostgreSQL for the run, and of each kind of database an empty and a migrated one for tests to copy. */
export default async function setup() {
  prepare("cli");
  const folder = scratchFolder();
  process.env.WEFT_TEST_FOLDER = folder;
  mkdirSync(dirname(EMPTY_DATABASE), { recursive: true });
  if (!existsSync(EMPTY_DATABASE)) await (await connect({ folder: EMPTY_DATABASE })).close();
  for (const template of ["template1", "migrated"])
    cpSync(EMPTY_DATABASE, join(folder, template), { recursive: true });
  await migrateAt({ folder: join(folder, "migrated") });
  const cluster = lacks("PostgreSQL", HAS_POSTGRES) ? undefined : await Cluster.create({ durable: false });
  if (cluster) await migrateAt({ url: await createDatabase(cluster.url, { name: "migrated" }) });
  process.env.WEFT_TEST_POSTGRES = cluster?.url ?? "";
  return () => {
    cluster?.remove();
    rmSync(folder, { recursive: true, force: true });
  };
}

import { cpSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./machine";
import { createDatabase, HAS_POSTGRES } from "./postgres";

export const DATABASES = HAS_POSTGRES ? ["embedded", "PostgreSQL"] : ["embedded"];

/** The variables of an installation with an empty database of that kind. */
export async function freshInstallation(kind = "embedded") {
  const WEFT_DATA_DIR = scratchFolder();
  if (kind !== "embedded")
    return { WEFT_DATA_DIR, DATABASE_URL: await createDatabase(process.env.WEFT_TEST_POSTGRES) };
  cpSync(join(process.env.WEFT_TEST_FOLDER, "template"), join(WEFT_DATA_DIR, "db"), { recursive: true });
  return { WEFT_DATA_DIR };
}

import { cpSync } from "node:fs";
import { join } from "node:path";
import { IS_THOROUGH, scratchFolder } from "./machine";
import { createDatabase, HAS_POSTGRES } from "./postgres";

export const DATABASES = HAS_POSTGRES ? ["embedded", "PostgreSQL"] : ["embedded"];

/** For tests that name no database. A copy of PostgreSQL's template is ready much sooner than an embedded one. */
const ANY_DATABASE = HAS_POSTGRES && !IS_THOROUGH ? "PostgreSQL" : "embedded";

/** The variables of an installation with nothing in it, whose database is of that kind. */
export async function freshInstallation(kind = ANY_DATABASE, { migrated = true } = {}) {
  const WEFT_DATA_DIR = scratchFolder();
  // The skills of whoever runs the tests are none of theirs.
  const own = { WEFT_DATA_DIR, WEFT_HOME_SKILLS: "off" };
  const { WEFT_TEST_POSTGRES, WEFT_TEST_FOLDER } = process.env;
  const template = migrated ? "migrated" : "template1";
  if (kind !== "embedded")
    return { ...own, DATABASE_URL: await createDatabase(WEFT_TEST_POSTGRES, { template }) };
  cpSync(join(WEFT_TEST_FOLDER, template), join(WEFT_DATA_DIR, "db"), { recursive: true });
  return own;
}

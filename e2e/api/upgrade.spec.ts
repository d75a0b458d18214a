import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { connect } from "@/db/connection";
import { storedVersion } from "@/db/migrate";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { weftCommand } from "@/lib/testing/server";
import { payloads } from "../support/api-client";
import { expect, test } from "../support/fixtures";

async function inDatabase({ DATABASE_URL: url, WEFT_DATA_DIR }, work) {
  const connection = await connect(url ? { url } : { folder: join(WEFT_DATA_DIR, "db") });
  return work(connection.db).finally(connection.close);
}

for (const kind of DATABASES) {
  test(`a backup leaves an older schema on ${kind} as it is, and restores`, async () => {
    const installation = await freshInstallation(kind);
    await inDatabase(installation, async (db) => {
      const [first] = readMigrationFiles({ migrationsFolder: "db/migrations" });
      for (const statement of [...first.sql, "create table schema_versions as select 1 as version"])
        await db.execute(sql.raw(statement));
    });
    const file = join(scratchFolder(), "weft.jsonl.gz");
    expect((await weftCommand(["backup", file], installation)).output).toContain("Backed up 0 chats");
    expect(await inDatabase(installation, storedVersion)).toBe(1);
    expect((await weftCommand(["restore", file], await freshInstallation(kind))).code).toBe(0);
  });
}

test("two installations share a PostgreSQL database, each in a schema of its own", async ({
  startServer,
  provider,
}) => {
  test.skip(!DATABASES.includes("PostgreSQL"));
  const installation = await freshInstallation("PostgreSQL");
  const inSchema = (query) =>
    startServer({ ...installation, DATABASE_URL: `${installation.DATABASE_URL}?sslmode=prefer&${query}` });
  const [first, second] = [await inSchema("schema=one"), await inSchema("search_path=two")];
  const messages = await (await first.api.chat()).run(provider.script("Hello", ["Hi."]));
  expect([
    payloads(messages, "text").at(-1).text,
    (await second.api.ok("GET", "/api/sessions")).sessions,
  ]).toEqual(["Hi.", []]);
  const schemas = await inDatabase(installation, (db) =>
    db.execute(sql`select schemaname from pg_tables where tablename = 'entries' order by 1`),
  );
  expect(schemas.map(({ schemaname }) => schemaname)).toEqual(["one", "two"]);
  expect(first.output).toContain("WEFT_TOKEN is short enough to guess");
});

import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import { connect } from "@/db/connection";
import { migrate, schemaVersion, storedVersion } from "@/db/migrate";
import { readBackup } from "@/lib/store/backup/file";
import { readRoot } from "@/lib/store/directives/read-root";
import { readAttachment } from "@/lib/store/sessions/attachments";
import { DATABASES, freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { weftCommand } from "@/lib/testing/server";
import { ChatApi, payloads } from "../support/api-client";
import { expect, test } from "../support/fixtures";

const locationOf = ({ DATABASE_URL: url, WEFT_DATA_DIR }) =>
  url ? { url } : { folder: join(WEFT_DATA_DIR, "db") };

async function inDatabase(installation, work) {
  const connection = await connect(locationOf(installation));
  return work(connection.db).finally(connection.close);
}

async function createFirstSchema(db) {
  const [first] = readMigrationFiles({ migrationsFolder: "db/migrations" });
  for (const statement of [...first.sql, "create table schema_versions as select 1 as version"])
    await db.execute(sql.raw(statement));
}

/** An installation whose tables hold, row for row, what release 0.1.0 had stored when it made the fixture. */
async function ofFirstRelease(kind, then = "") {
  const installation = {
    ...(await freshInstallation(kind, { migrated: false })),
    WEFT_SECRET: "fixture-secret",
  };
  await inDatabase(installation, async (db) => {
    await createFirstSchema(db);
    let table = "";
    for await (const line of readBackup("e2e/fixtures/backup-0.1.0.jsonl.gz")) {
      if (line.table) table = line.table;
      const values = line.map?.((value) => (value === null ? "null" : `'${value.replaceAll("'", "''")}'`));
      if (values) await db.execute(sql.raw(`insert into ${table} values (${values})`));
    }
    for (const statement of ["update logs set owner = null", then].filter(Boolean))
      await db.execute(sql.raw(statement));
  });
  return installation;
}

const PENDING = "(select id from sessions where title = 'Pending')";
const texts = (messages) => payloads(messages, "text").map(({ text }) => text);

async function chatTitled(api, title) {
  const { sessions } = await api.ok("GET", "/api/sessions");
  return new ChatApi(api, sessions.find((session) => session.title === title).id);
}

for (const kind of DATABASES) {
  test(`a database of release 0.1.0 on ${kind} keeps its pending approval, its queued prompt and its attachments`, async ({
    startServer,
    provider,
  }) => {
    const { api } = await startServer(await ofFirstRelease(kind));
    const chat = await chatTitled(api, "Pending");
    expect((await chat.ok("GET", "")).waiting_prompts).toMatchObject([
      { status: "queue", input: [{ text: "Then this" }] },
    ]);
    provider.script("Write it", ["Written."]);
    provider.script("Then this", ["And this."]);
    await chat.approve();
    const messages = await chat.idle();
    expect(texts(messages)).toEqual(["Write it", "Written.", "Then this", "And this."]);
    expect(await chat.send("Again", { id: payloads(messages, "text")[0].task_id })).toMatchObject({
      task: { status: "duplicate" },
    });
    for (const title of ["Finished", "Forked"]) {
      const [{ url }] = payloads((await (await chatTitled(api, title)).history()).messages, "attachment");
      expect(await api.ok("GET", url)).toBe("attached");
    }
  });

  test(`an answer, a Stop and a compaction that release 0.1.0 had stored on ${kind} become directives`, async () => {
    const installation = await ofFirstRelease(
      kind,
      `with answered as (
         insert into inbox values (${PENDING}, 'call_1', '{"decision":"deny","reason":"\\u0000"}'), (${PENDING}, 'stop', null)
       ), asked as (
         update logs set state = 'compacting' where root_id = (select id from sessions where title = 'Finished')
       ) update attachments set data = convert_to(repeat('0123456789', 250000), 'UTF8')`,
    );
    const connection = await connect(locationOf(installation));
    await migrate(connection.db);
    const directives = async (title) => {
      const [{ id }] = await connection.sql`select id from sessions where title = ${title}`;
      return (await readRoot(connection.db, id)).directives.toSorted((a, b) => a.type.localeCompare(b.type));
    };
    expect([
      await directives("Pending"),
      await directives("Finished"),
      await directives("Forked"),
    ]).toMatchObject([
      [
        { type: "answer", key: "call_1", body: { reason: "\0" } },
        { type: "prompt", when_busy: "queue" },
        { type: "stop" },
      ],
      [{ type: "compact" }],
      [],
    ]);
    const [{ root_id, id }] = await connection.sql`select root_id, id from attachments`;
    expect(
      String((await readAttachment(connection, root_id, id)).data) === "0123456789".repeat(250_000),
    ).toBe(true);
    expect(await connection.sql`select from blob_parts`).toHaveLength(3);
    await connection.close();
  });

  test(`a backup leaves an older schema on ${kind} as it is, and restores`, async () => {
    const installation = await freshInstallation(kind, { migrated: false });
    await inDatabase(installation, createFirstSchema);
    const file = join(scratchFolder(), "weft.jsonl.gz");
    expect((await weftCommand(["backup", file], installation)).output).toContain("Backed up 0 chats");
    expect(await inDatabase(installation, storedVersion)).toBe(1);
    expect((await weftCommand(["restore", file], await freshInstallation(kind))).code).toBe(0);
  });
}

test("a migration that loses a deadlock is made again", async () => {
  const version = await inDatabase(await freshInstallation(undefined, { migrated: false }), async (db) => {
    await createFirstSchema(db);
    for (const statement of [
      "create sequence tries",
      `create function lose_once() returns trigger language plpgsql as $$
       begin if nextval('tries') = 1 then raise deadlock_detected; end if; return new; end $$`,
      "create trigger lose before insert on schema_versions for each row execute function lose_once()",
    ])
      await db.execute(sql.raw(statement));
    await migrate(db);
    return storedVersion(db);
  });
  expect(version).toBe(schemaVersion());
});

test("two installations share a PostgreSQL database, each in a schema of its own", async ({
  spawnServer,
  provider,
}) => {
  test.skip(!DATABASES.includes("PostgreSQL"));
  const installation = await freshInstallation("PostgreSQL", { migrated: false });
  const inSchema = (query) =>
    spawnServer({ ...installation, DATABASE_URL: `${installation.DATABASE_URL}?sslmode=prefer&${query}` });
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

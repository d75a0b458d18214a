import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import postgres from "postgres";
import { freshInstallation } from "@/lib/testing/databases";
import { lacks } from "@/lib/testing/machine";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { poll } from "../support/api-client";
import { expect, never, signIn, test } from "../support/fixtures";

test("an embedded database whose log was damaged says so and points to the backups, and one that was only killed doesn't", async ({
  spawnServer,
  provider,
  page,
}) => {
  const server = await spawnServer(await freshInstallation("embedded"));
  const folder = join(server.variables.WEFT_DATA_DIR, "db");
  const warning = async () => (await server.api.ok("GET", "/api/settings")).warning;
  const busy = await server.api.chat();
  await busy.send(provider.script("Go", ["Going", never()]));
  await poll(() => provider.requestsWith("Go")).toHaveLength(1);
  await server.stop();
  await server.restart();
  expect(await warning()).toBeUndefined();

  await busy.idle();
  const lost = await server.api.chat({ title: "Soon lost" });
  await lost.run("Hello");
  const walFile = () =>
    join(
      folder,
      "pg_wal",
      readdirSync(join(folder, "pg_wal")).find(
        (name) => /^\w{24}$/.test(name) && readFileSync(join(folder, "pg_wal", name)).includes("Soon lost"),
      ),
    );
  const at = readFileSync(walFile()).indexOf("Soon lost");
  await poll(
    () => Number.parseInt(readFileSync(join(folder, "weft-wal-mark"), "utf8").split("/")[1], 16) % 2 ** 24,
  ).toBeGreaterThan(at);
  await server.stop();
  const file = walFile();
  writeFileSync(file, readFileSync(file).fill(0, at, at + 100));

  await server.restart();
  expect([(await lost.call("GET", "")).status, await warning()]).toEqual([
    404,
    expect.stringContaining(join(server.variables.WEFT_DATA_DIR, "backups")),
  ]);
  expect(server.output).toContain("Warning   The end of the embedded database's write-ahead log was damaged");
  await signIn(page, server);
  await expect(page.getByRole("alert").filter({ hasText: "may be missing" })).toBeVisible();
});

test("health says 503 while the database takes no writes", async ({ startServer }) => {
  test.skip(lacks("PostgreSQL", HAS_POSTGRES), "It needs PostgreSQL.");
  const { api, variables } = await startServer(await freshInstallation("PostgreSQL"));
  const sql = postgres(variables.DATABASE_URL, { max: 1, onnotice() {} });
  const health = async () => (await api.call("GET", "/api/health")).status;
  await sql.unsafe(`
    create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger full_disk before insert or update on instances execute function no_room()`);
  expect(await health()).toBe(503);
  await sql`drop function no_room cascade`.finally(() => sql.end());
  expect(await health()).toBe(200);
});

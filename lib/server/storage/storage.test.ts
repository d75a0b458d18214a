import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { restoreBackup } from "@/lib/store/backup/restore";
import { writeBackup } from "@/lib/store/backup/write";
import { insertUser, setIdentity, userOfSubject } from "@/lib/store/people/users";
import { freshInstallation } from "@/lib/testing/databases";
import { scratchFolder } from "@/lib/testing/machine";
import { loadConfig, storedSecret } from "../config/config";
import { environmentProviders } from "../settings/environment-providers";
import { backUpDaily } from "./backups";
import { lockFolder } from "./folder-lock";
import { tidy } from "./maintenance";
import { openStorage } from "./open";
import { Vault } from "./vault";

const configOf = (variables) => loadConfig(variables, join(scratchFolder(), ".env"));
const ENV =
  "# Keys\nexport OPENAI_API_KEY=\"sk-a#b\"\n\nstray line\nPORT = 4000 # web\nWEFT_MODEL='m/1' \nWEFT_HOST=\n";

test.each([
  ["plain", Buffer.from(ENV)],
  ["with CRLF and a BOM", Buffer.from(`\ufeff${ENV.slice(7).replaceAll("\n", "\r\n")}`)],
  ["in UTF-16", Buffer.from(`\ufeff${ENV}`, "utf16le")],
])("a .env file is read %s, and variables win over it", (_, bytes) => {
  const file = join(scratchFolder(), ".env");
  writeFileSync(file, bytes);
  expect(loadConfig({}, file)).toMatchObject({
    OPENAI_API_KEY: "sk-a#b",
    PORT: 4000,
    WEFT_MODEL: "m/1",
    WEFT_HOST: "127.0.0.1",
  });
  expect(loadConfig({ PORT: '"5000"\r' }, file).PORT).toBe(5000);
});

test("a bad setting is named", () => {
  expect(() => configOf({ PORT: "eighty" })).toThrow("PORT must be a whole number from 0 to 65535.");
  expect(() => configOf({ WEFT_PUBLIC_URL: "https://example.com/weft" })).toThrow("can't have a path");
  expect(() => environmentProviders(configOf({ OPENAI_BASE_URL: "a b" }))).toThrow("OPENAI_BASE_URL");
});

test("variables set up providers", () => {
  const providersOf = (variables) =>
    environmentProviders(configOf(variables)).map(({ name, api, base_url, models }) => [
      name,
      api,
      base_url,
      models[0]?.id,
    ]);
  expect(providersOf({ OPENAI_BASE_URL: "localhost:11434", WEFT_MODEL: "qwen" })).toEqual([
    ["openai", "openai-chat", "http://localhost:11434/v1", "qwen"],
  ]);
  expect(providersOf({ OPENAI_API_KEY: "a", ANTHROPIC_API_KEY: "b", WEFT_MODEL: "claude-x" })).toEqual([
    ["anthropic", "anthropic", "https://api.anthropic.com", "claude-x"],
    ["openai", "openai-responses", "https://api.openai.com/v1", "gpt-5.4"],
  ]);
});

test("a generated secret is private and made once, and only its own vault unseals", () => {
  const config = configOf({ WEFT_DATA_DIR: scratchFolder() });
  const secret = storedSecret(config, "secret");
  expect([
    storedSecret(config, "secret"),
    statSync(join(config.WEFT_DATA_DIR, "secret")).mode & 0o777,
  ]).toEqual([secret, 0o600]);
  const sealed = new Vault(secret).seal("sk-key");
  expect([
    sealed.includes("sk-key"),
    new Vault(secret).unseal(sealed),
    new Vault("other").unseal(sealed),
  ]).toEqual([false, "sk-key", undefined]);
});

test.each(["short", "deep/".repeat(40)])("of two that want a folder, one gets it (%#)", async (path) => {
  const folder = join(scratchFolder(), path);
  mkdirSync(folder, { recursive: true });
  const results = await Promise.allSettled([lockFolder(folder), lockFolder(folder)]);
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["folder_in_use"]);
  for (const { value } of results) value?.close();
  (await lockFolder(folder)).close();
});

test("the embedded database gets a backup a day unless it is empty, and the last seven are kept", async () => {
  const config = configOf(await freshInstallation("embedded"));
  const { connection, close } = await openStorage(config);
  const backUpOn = (day) => backUpDaily(connection, config.WEFT_DATA_DIR, new Date(Date.UTC(2030, 0, day)));
  await backUpOn(20);
  await connection.sql`insert into settings values ('system_prompt', '"Hi"')`;
  for (const day of [1, 2, 3, 4, 5, 6, 7, 8, 9, 9]) await backUpOn(day);
  expect(readdirSync(join(config.WEFT_DATA_DIR, "backups")).sort()).toEqual(
    [3, 4, 5, 6, 7, 8, 9].map((day) => `daily-2030-01-0${day}.jsonl.gz`),
  );
  await close();
});

test("the embedded database reuses its WAL files, though there is nothing to prune", async () => {
  const config = configOf(await freshInstallation("embedded"));
  const { connection, close } = await openStorage(config);
  const { sql, db } = connection;
  const walFiles = () => readdirSync(join(config.WEFT_DATA_DIR, "db", "pg_wal")).length;
  async function filesAfter(rounds) {
    for (let round = 0; round < rounds; round++) {
      await sql`select pg_logical_emit_message(false, 'test', repeat('x', ${16 * 2 ** 20}))`;
      await tidy({ connection, db, config });
    }
    return walFiles();
  }
  const warm = await filesAfter(3);
  expect((await filesAfter(6)) - warm).toBeLessThanOrEqual(1);
  await close();
});

test("a restore gives no account back to a single sign-on identity that was replaced", async () => {
  const { connection, close } = await openStorage(configOf(await freshInstallation()));
  onTestFinished(close);
  const { db } = connection;
  const { id } = await insertUser(db, {
    name: "Member",
    role: "member",
    oidc_issuer: "issuer",
    oidc_subject: "old",
  });
  const file = join(scratchFolder(), "backup.jsonl.gz");
  await writeBackup(connection, file);
  await setIdentity(db, id, "issuer", "new");
  await restoreBackup(connection, file, { isNew: false });
  const holderOf = async (subject) => (await userOfSubject(db, "issuer", subject))?.id;
  expect([await holderOf("old"), await holderOf("new")]).toEqual([undefined, id]);
});

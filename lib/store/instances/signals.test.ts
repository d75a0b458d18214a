import { expect, onTestFinished, test } from "vitest";
import { connect } from "@/db/connection";
import { migrate } from "@/db/migrate";
import { freshInstallation } from "@/lib/testing/databases";
import { HAS_POSTGRES } from "@/lib/testing/postgres";
import { renewInstance } from "./leases";
import { Signals } from "./signals";

async function instance(url) {
  const connection = await connect({ url });
  onTestFinished(connection.close);
  await migrate(connection.db);
  const id = crypto.randomUUID();
  const signals = new Signals(connection, id);
  await signals.start();
  const heard = [];
  signals.listen((topic, about) => heard.push(`${topic}:${about}`));
  return { signals, heard, renew: () => renewInstance(connection.db, id, 8) };
}

test.runIf(HAS_POSTGRES)("commits are announced only once another instance is known of", async () => {
  const { DATABASE_URL } = await freshInstallation("PostgreSQL");
  const [a, b] = [await instance(DATABASE_URL), await instance(DATABASE_URL)];
  let count = 0;
  // Signals keep their order, so the second shows that the first had its chance.
  async function isAnnounced() {
    const id = String(++count);
    a.signals.sendToOthers("log", id);
    a.signals.sendToOthers("all", id);
    await expect.poll(() => b.heard).toContain(`all:${id}`);
    return b.heard.includes(`log:${id}`);
  }

  await a.signals.lookForOthers(a.renew);
  expect(await isAnnounced()).toBe(false);

  b.heard.length = 0;
  await a.signals.lookForOthers(async () => {
    const sawOthers = await a.renew();
    b.signals.greet();
    await expect.poll(isAnnounced).toBe(true);
    return sawOthers;
  });
  expect(await isAnnounced()).toBe(true);
  expect(b.heard).toContain("all:");

  await b.renew();
  await a.signals.lookForOthers(a.renew);
  expect(await isAnnounced()).toBe(true);
});

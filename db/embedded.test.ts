import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshInstallation } from "@/lib/testing/databases";
import { connect } from "./connection";

const MB = 2 ** 20;

test("the embedded database doesn't keep what it has answered", async () => {
  const { sql, close } = await connect({
    folder: join((await freshInstallation("embedded")).WEFT_DATA_DIR, "db"),
  });
  onTestFinished(close);
  async function memoryAfterReading(megabytes) {
    for (let read = 0; read < megabytes; read++) await sql`select repeat('x', ${MB})`;
    return process.memoryUsage.rss() / MB;
  }
  const warm = await memoryAfterReading(200);
  expect((await memoryAfterReading(600)) - warm).toBeLessThan(300);
});

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseObject } from "@/lib/common/json";

const address = z.object({ url: z.string(), pid: z.int().min(1), isTemporary: z.boolean() });
export type Address = z.infer<typeof address>;

/** Tells `weft run` where this data folder's server listens, for as long as this process lives. */
export function publishAddress(dataDir: string, own: Omit<Address, "pid">): void {
  const file = join(dataDir, "address");
  writeFileSync(file, JSON.stringify({ ...own, pid: process.pid }), { mode: 0o600 });
  process.on("exit", () => readAddress(dataDir)?.pid === process.pid && rmSync(file, { force: true }));
}

/** A killed server leaves its file behind, and whoever has its port now mustn't get the token. */
export function readAddress(dataDir: string): Address | undefined {
  try {
    const found = address.parse(parseObject(readFileSync(join(dataDir, "address"), "utf8")));
    process.kill(found.pid, 0);
    return found;
  } catch {
    return undefined;
  }
}

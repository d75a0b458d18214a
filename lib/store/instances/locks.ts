import { and, eq, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { locks } from "@/db/schema";

/** Returns false if another instance has it, and is alive. */
export async function takeLock(db: Db, key: string, holder: string): Promise<boolean> {
  const isFree = sql`${locks.holder} = ${holder} or not exists (select from instances where id = ${locks.holder} and expires_at > now())`;
  const taken = await db
    .insert(locks)
    .values({ key, holder })
    .onConflictDoUpdate({ target: locks.key, set: { holder }, setWhere: isFree });
  return taken.count > 0;
}

export async function releaseLock(db: Db, key: string, holder: string): Promise<void> {
  await db.delete(locks).where(and(eq(locks.key, key), eq(locks.holder, holder)));
}

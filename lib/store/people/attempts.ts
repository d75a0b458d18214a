import { eq, lte, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { passwordAttempts } from "@/db/schema";
import { LIMITS } from "@/lib/protocol/limits";

/**
 * Counts a try at a name's password before it is checked, so that a burst can't outrun the count.
 * Returns the seconds to wait, if it is one too many.
 */
export async function countAttempt(db: Db, key: string): Promise<number | undefined> {
  await db.delete(passwordAttempts).where(lte(passwordAttempts.expires_at, sql`now()`));
  const [row] = await db
    .insert(passwordAttempts)
    .values({ key, count: 1, expires_at: sql`now() + make_interval(mins => ${LIMITS.attemptMinutes})` })
    .onConflictDoUpdate({ target: passwordAttempts.key, set: { count: sql`${passwordAttempts.count} + 1` } })
    .returning({
      count: passwordAttempts.count,
      seconds: sql`ceil(extract(epoch from expires_at - now()))`.mapWith(Number),
    });
  return row && row.count > LIMITS.passwordAttempts ? Math.max(1, row.seconds) : undefined;
}

export async function forgetAttempts(db: Db, key: string): Promise<void> {
  await db.delete(passwordAttempts).where(eq(passwordAttempts.key, key));
}

import { and, eq, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { spending } from "@/db/schema";
import type { MonthlyUsage } from "@/lib/protocol/people";

export const THIS_MONTH = "to_char(now() at time zone 'utc', 'YYYY-MM')";
export const NOTHING_SPENT: MonthlyUsage = { cost: 0, tokens: 0 };

/** This month's, of one person or of all, by their id. */
export async function readSpending(db: Db, userId?: string): Promise<Map<string, MonthlyUsage>> {
  const rows = await db
    .select()
    .from(spending)
    .where(and(eq(spending.month, sql.raw(THIS_MONTH)), userId ? eq(spending.user_id, userId) : undefined));
  return new Map(rows.map(({ user_id, cost, tokens }) => [user_id, { cost, tokens }]));
}

/** For a request that no log holds. All others are added by the append that stores them. */
export async function addSpending(db: Db, user_id: string, usage: MonthlyUsage): Promise<void> {
  await db
    .insert(spending)
    .values({ month: sql.raw(THIS_MONTH), user_id, ...usage })
    .onConflictDoUpdate({
      target: [spending.month, spending.user_id],
      set: { cost: sql`spending.cost + excluded.cost`, tokens: sql`spending.tokens + excluded.tokens` },
    });
}

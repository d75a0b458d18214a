import { randomBytes } from "node:crypto";
import { and, eq, gt, not, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { appOrigins } from "@/db/schema";
import { LIMITS } from "@/lib/protocol/limits";

export type AppOrigin = typeof appOrigins.$inferSelect;
type Visitor = Pick<AppOrigin, "root_id" | "user_id">;

const IS_VALID = gt(appOrigins.created_at, sql`now() - make_interval(days => ${LIMITS.appOriginDays})`);

/** One person's origins for these ports of a chat. A port keeps its origin when its job is started again. */
export async function ensureAppOrigins(db: Db, visitor: Visitor, ports: number[]): Promise<AppOrigin[]> {
  const isOwn = and(eq(appOrigins.root_id, visitor.root_id), eq(appOrigins.user_id, visitor.user_id));
  const read = async (): Promise<AppOrigin[]> =>
    (await db.select().from(appOrigins).where(and(isOwn, IS_VALID)).orderBy(appOrigins.port)).filter(
      ({ port }) => ports.includes(port),
    );
  const known = ports.length > 0 ? await read() : [];
  if (ports.every((port) => known.some((origin) => origin.port === port))) return known;
  await db.delete(appOrigins).where(and(isOwn, not(IS_VALID)));
  const wanted = ports.map((port) => ({ ...visitor, port, label: randomBytes(16).toString("hex") }));
  await db.insert(appOrigins).values(wanted).onConflictDoNothing();
  return read();
}

export async function findAppOrigin(db: Db, label: string): Promise<AppOrigin | undefined> {
  return (
    await db
      .select()
      .from(appOrigins)
      .where(and(eq(appOrigins.label, label), IS_VALID))
  )[0];
}

/** All of a chat's, all of a person's, or one person's in one chat. */
export async function revokeAppOrigins(
  db: Db,
  { root_id, user_id }: Partial<Visitor> & (Pick<Visitor, "root_id"> | Pick<Visitor, "user_id">),
): Promise<void> {
  await db
    .delete(appOrigins)
    .where(
      and(
        root_id ? eq(appOrigins.root_id, root_id) : undefined,
        user_id ? eq(appOrigins.user_id, user_id) : undefined,
      ),
    );
}

import { and, eq, isNotNull, isNull, lte, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { codes, users } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import type { InviteInfo } from "@/lib/protocol/people";

export type CodeRow = typeof codes.$inferSelect;
export type CodeKind = "invite" | "reset";

/** A code is void once whoever issued it is no admin any more. */
const IS_VALID = sql`expires_at > now()
  and exists (select from users where users.id = issued_by and users.role = 'admin' and not users.disabled)`;

const valid = (kind: CodeKind): SQL | undefined =>
  and(kind === "invite" ? isNull(codes.user_id) : isNotNull(codes.user_id), IS_VALID);

export async function insertCode(db: Db, code: CodeRow): Promise<void> {
  await db.delete(codes).where(lte(codes.expires_at, sql`now()`));
  if (code.user_id) await deleteResetsOf(db, code.user_id);
  else if ((await db.$count(codes, valid("invite"))) >= LIMITS.openInvites)
    throw new Refused(409, "too_many_invites", `${LIMITS.openInvites} invites are open, which is the limit.`);
  await db.insert(codes).values(code);
}

export async function findCode(db: Db, kind: CodeKind, hash: string): Promise<CodeRow | undefined> {
  return (
    await db
      .select()
      .from(codes)
      .where(and(eq(codes.hash, hash), valid(kind)))
  )[0];
}

/** Of those who race for a code, one gets it. */
export async function takeCode(db: Db, kind: CodeKind, hash: string): Promise<CodeRow | undefined> {
  return (
    await db
      .delete(codes)
      .where(and(eq(codes.hash, hash), valid(kind)))
      .returning()
  )[0];
}

export async function deleteResetsOf(db: Db, userId: string): Promise<void> {
  await db.delete(codes).where(eq(codes.user_id, userId));
}

export async function listInvites(db: Db): Promise<InviteInfo[]> {
  const { id, role, note, expires_at } = codes;
  const rows = await db
    .select({ id, role, note, expires_at, issued_by: { id: users.id, name: users.name } })
    .from(codes)
    .innerJoin(users, eq(users.id, codes.issued_by))
    .where(valid("invite"))
    .orderBy(expires_at);
  return rows.map((row) => ({ ...row, expires_at: row.expires_at.toISOString() }));
}

export async function deleteInvite(db: Db, id: string): Promise<void> {
  const deleted = await db.delete(codes).where(and(eq(codes.id, id), isNull(codes.user_id)));
  if (deleted.count === 0) throw notFound("invite");
}

import { and, eq, inArray, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { users } from "@/db/schema";
import { formatCount } from "@/lib/common/text";
import { notFound, Refused } from "@/lib/protocol/errors";
import { LIMITS } from "@/lib/protocol/limits";
import type { UserChanges } from "@/lib/protocol/people";

export type UserRow = typeof users.$inferSelect;
export type NewUser = Pick<
  typeof users.$inferInsert,
  "name" | "role" | "password_hash" | "oidc_issuer" | "oidc_subject"
>;

const { id, name, role, disabled, folders, network, monthly_budget } = users;
export const PERSON = { id, name, role, disabled, folders, network, monthly_budget };

/** All that a decision about someone depends on, and none of their secrets. */
export type Person = Pick<UserRow, keyof typeof PERSON>;

/** Names that differ only in case, in width or in invisible characters are one name. */
export function foldName(typed: string): string {
  const visible = typed.toWellFormed().replace(/[\p{Default_Ignorable_Code_Point}\0]/gu, "");
  return visible.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");
}

export function nameTaken(taken: string): Refused {
  return new Refused(409, "name_taken", `There is someone named ${JSON.stringify(taken)} already.`);
}

/** `undefined` if the name is taken. */
export async function insertUser(db: Db, user: NewUser): Promise<Person | undefined> {
  if ((await db.$count(users)) >= LIMITS.people)
    throw new Refused(
      409,
      "too_many_people",
      `Weft is at its limit of ${formatCount(LIMITS.people)} people.`,
    );
  const [person] = await db
    .insert(users)
    .values({ ...user, id: crypto.randomUUID(), folded_name: foldName(user.name) })
    .onConflictDoNothing()
    .returning(PERSON);
  return person;
}

async function findUser(db: Db, where: SQL | undefined): Promise<UserRow | undefined> {
  return (await db.select().from(users).where(where))[0];
}

export async function readUser(db: Db, userId: string): Promise<UserRow> {
  const user = await findUser(db, eq(users.id, userId));
  if (!user) throw notFound("person");
  return user;
}

export function userNamed(db: Db, typed: string): Promise<UserRow | undefined> {
  return findUser(db, eq(users.folded_name, foldName(typed)));
}

export function userOfSubject(db: Db, issuer: string, subject: string): Promise<UserRow | undefined> {
  return findUser(db, and(eq(users.oidc_issuer, issuer), eq(users.oidc_subject, subject)));
}

/** Whether someone of one of these names signs in by password alone. */
export async function hasPasswordUserNamed(db: Db, names: string[]): Promise<boolean> {
  const isNamed = inArray(users.folded_name, names.map(foldName));
  return (
    (await db.$count(users, and(isNamed, isNotNull(users.password_hash), isNull(users.oidc_subject)))) > 0
  );
}

/** Gives a person this identity, unless an enabled account has it. So an account that was made by mistake gives it up once it is disabled. */
export function setIdentity(
  db: Db,
  userId: string,
  oidc_issuer: string,
  oidc_subject: string,
): Promise<boolean> {
  return db.transaction(async (tx) => {
    const holder = await userOfSubject(tx, oidc_issuer, oidc_subject);
    if (holder && !holder.disabled) return holder.id === userId;
    if (holder)
      await tx.update(users).set({ oidc_issuer: null, oidc_subject: null }).where(eq(users.id, holder.id));
    await tx.update(users).set({ oidc_issuer, oidc_subject }).where(eq(users.id, userId));
    return true;
  });
}

export function listUsers(db: Db): Promise<UserRow[]> {
  return db.select().from(users).orderBy(users.folded_name);
}

export async function hasPasswords(db: Db): Promise<boolean> {
  return (await db.$count(users, isNotNull(users.password_hash))) > 0;
}

export async function updateUser(
  db: Db,
  userId: string,
  changes: UserChanges & Pick<NewUser, "password_hash">,
): Promise<void> {
  if (Object.values(changes).some((value) => value !== undefined))
    await db.update(users).set(changes).where(eq(users.id, userId));
}

export async function renameUser(db: Db, userId: string, newName: string): Promise<void> {
  const folded_name = foldName(newName);
  const isFree = sql`not exists (select from users as other where other.folded_name = ${folded_name} and other.id <> ${userId})`;
  const renamed = await db
    .update(users)
    .set({ name: newName, folded_name })
    .where(and(eq(users.id, userId), isFree));
  if (renamed.count === 0) throw nameTaken(newName);
}

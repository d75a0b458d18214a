import { eq } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { installation, signIns } from "@/db/schema";

export type Installation = typeof installation.$inferSelect;

/** The first instance to get here decides the installation's id and its secret. */
export async function ensureInstallation(db: Db, secret_check: string): Promise<Installation> {
  await db.insert(installation).values({ id: crypto.randomUUID(), secret_check }).onConflictDoNothing();
  const [row] = await db.select().from(installation);
  if (!row) throw new Error("The installation's row is missing.");
  return row;
}

export async function addSignIn(db: Db, hash: string): Promise<void> {
  await db.insert(signIns).values({ hash });
}

export async function hasSignIn(db: Db, hash: string): Promise<boolean> {
  return (await db.$count(signIns, eq(signIns.hash, hash))) > 0;
}

/** Revokes one sign-in, or without a hash, all of them. */
export async function revokeSignIns(db: Db, hash?: string): Promise<void> {
  await db.delete(signIns).where(hash === undefined ? undefined : eq(signIns.hash, hash));
}

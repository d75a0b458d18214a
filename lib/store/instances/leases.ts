import { and, eq, gt, inArray, isNull, lt, ne, notExists, or, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { instances, logs } from "@/db/schema";
import { CONFIGURATION_VERSION } from "../configuration/snapshot";

export type Lease = typeof logs.$inferSelect;

/** How far a root's directives and the configuration have got. Whoever has read less reads again. */
export interface Revisions {
  revision: number;
  configuration: number;
}

export class LeaseLost extends Error {
  readonly code = "lease_lost";
}

/** An instance loses its logs unless it renews within `seconds`, by the database's clock. Returns whether any other is alive. */
export async function renewInstance(db: Db, id: string, seconds: number): Promise<boolean> {
  const [row] = await db.execute<{ has_others: boolean }>(sql`
    insert into instances (id, expires_at) values (${id}, now() + make_interval(secs => ${seconds}))
    on conflict (id) do update set expires_at = excluded.expires_at
    returning exists (select from instances where id <> ${id} and expires_at > now()) as has_others`);
  return row?.has_others ?? true;
}

/** Takes the busy logs that were handed over, those of expired instances, and the `dropped` of one's own. */
export function claimOrphans(
  db: Db,
  holder: string,
  { fromExpired, dropped }: { fromExpired: boolean; dropped: string[] },
): Promise<Lease[]> {
  const alive = db
    .select()
    .from(instances)
    .where(and(eq(instances.id, logs.holder), gt(instances.expires_at, sql`now()`)));
  const orphaned = or(
    isNull(logs.holder),
    fromExpired ? and(ne(logs.holder, holder), notExists(alive)) : undefined,
    and(eq(logs.holder, holder), inArray(logs.root_id, dropped)),
  );
  const orphans = db
    .select({ id: logs.root_id })
    .from(logs)
    .where(and(sql`${logs.state} <> 'idle'`, orphaned))
    .for("update", { skipLocked: true });
  return db
    .update(logs)
    .set({
      holder,
      epoch: sql`${logs.epoch} + 1`,
      crashes: sql`${logs.crashes} + (${logs.holder} is not null)::int`,
    })
    .where(sql`${logs.root_id} = any(array${orphans})`)
    .returning();
}

export type HeldLease = Pick<Lease, "root_id" | "epoch"> & Revisions;

export function leasesOf(db: Db, holder: string): Promise<HeldLease[]> {
  const { root_id, epoch, revision } = logs;
  return db
    .select({ root_id, epoch, revision, configuration: sql.raw(CONFIGURATION_VERSION).mapWith(Number) })
    .from(logs)
    .where(and(sql`${logs.state} <> 'idle'`, eq(logs.holder, holder)));
}

const held = (lease: Lease): SQL | undefined =>
  and(eq(logs.root_id, lease.root_id), eq(logs.epoch, lease.epoch));

export async function forgiveCrashes(db: Db, lease: Lease): Promise<void> {
  await db.update(logs).set({ crashes: 0 }).where(held(lease));
}

/** Hands over all that an instance holds, which doesn't count as a crash. */
export async function retireInstance(db: Db, id: string): Promise<void> {
  await db
    .update(logs)
    .set({ holder: null, epoch: sql`${logs.epoch} + 1` })
    .where(and(sql`${logs.state} <> 'idle'`, eq(logs.holder, id)));
  await db.delete(instances).where(or(eq(instances.id, id), lt(instances.expires_at, sql`now()`)));
}

/** For the embedded database, whose one process knows that no other is alive. */
export async function forgetInstances(db: Db): Promise<void> {
  await db.delete(instances);
}

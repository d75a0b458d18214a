import { and, eq, gt, inArray, isNull, lt, ne, notExists, or, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { instances, logs } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { TaskState } from "@/lib/protocol/events";
import { type Row, rowOf } from "../log/rows";

/** An instance that hasn't renewed for this long, by the database's clock, loses its logs. */
export const LEASE_SECONDS = 8;

export type Lease = typeof logs.$inferSelect;

/** A change of state made outside the owner's appends, and the entries that record it. */
export interface Transition {
  lease: Lease;
  rows: Row[];
}

/** Returns whether any other instance is alive. */
export async function renewInstance(db: Db, id: string): Promise<boolean> {
  const [row] = await db.execute<{ has_others: boolean }>(sql`
    insert into instances (id, expires_at) values (${id}, now() + make_interval(secs => ${LEASE_SECONDS}))
    on conflict (id) do update set expires_at = excluded.expires_at
    returning exists (select from instances where id <> ${id} and expires_at > now()) as has_others`);
  return row?.has_others ?? true;
}

/** Every decision about a log's state is made under this lock, so races have one winner. */
export async function lockLog(tx: Db, rootId: string): Promise<Lease> {
  const [row] = await tx.execute<{ log: Lease }>(
    sql`select to_json(logs) as log from logs where root_id = ${rootId} for update`,
  );
  if (!row) throw notFound("session");
  return row.log;
}

/** Records the states in turn. `owner` gets the lease unless the last one is idle. */
export async function transition(
  tx: Db,
  log: Lease,
  states: TaskState[],
  owner: string,
): Promise<Transition> {
  const rows = states.map((state, index) =>
    rowOf(log.root_id, log.head + index + 1, { kind: "event", event: { type: "task_state", state } }),
  );
  const state = states.at(-1) ?? log.state;
  const lease: Lease = {
    ...log,
    head: log.head + rows.length,
    state,
    digest: { ...log.digest, approvals: [], open_from: null },
    owner: state === "idle" ? null : owner,
    epoch: log.epoch + 1,
    crashes: 0,
  };
  await tx.execute(sql`
    with recorded as (
      insert into entries (root_id, seq, session_id, kind, type, body)
      select root_id, seq, session_id, kind, type, body
      from json_populate_recordset(null::entries, ${JSON.stringify(rows)}::text::json)
    )
    update logs set (head, state, digest, owner, epoch, crashes) = (
      select head, state, digest, owner, epoch, crashes
      from json_populate_record(null::logs, ${JSON.stringify(lease)}::text::json)
    ) where root_id = ${log.root_id}`);
  return { lease, rows };
}

/** Takes the busy logs that were handed over, those of expired instances, and the `dropped` of one's own. */
export function claimOrphans(
  db: Db,
  owner: string,
  { fromExpired, dropped }: { fromExpired: boolean; dropped: string[] },
): Promise<Lease[]> {
  const alive = db
    .select()
    .from(instances)
    .where(and(eq(instances.id, logs.owner), gt(instances.expires_at, sql`now()`)));
  const orphaned = or(
    isNull(logs.owner),
    fromExpired ? and(ne(logs.owner, owner), notExists(alive)) : undefined,
    and(eq(logs.owner, owner), inArray(logs.root_id, dropped)),
  );
  const orphans = db
    .select({ id: logs.root_id })
    .from(logs)
    .where(and(sql`${logs.state} <> 'idle'`, orphaned))
    .for("update", { skipLocked: true });
  return db
    .update(logs)
    .set({
      owner,
      epoch: sql`${logs.epoch} + 1`,
      crashes: sql`${logs.crashes} + (${logs.owner} is not null)::int`,
    })
    .where(inArray(logs.root_id, orphans))
    .returning();
}

/** Changes whenever a log's session or its inbox does. */
export const REVISION = sql<string>`
  (select xmin::text from sessions where id = logs.root_id) || ' ' ||
  (select count(*) from inbox where root_id = logs.root_id)`;

export interface HeldLease {
  root_id: string;
  epoch: number;
  revision: string;
}

export function leasesOf(db: Db, owner: string): Promise<HeldLease[]> {
  return db
    .select({ root_id: logs.root_id, epoch: logs.epoch, revision: REVISION })
    .from(logs)
    .where(and(sql`${logs.state} <> 'idle'`, eq(logs.owner, owner)));
}

const held = (lease: Lease): SQL | undefined =>
  and(eq(logs.root_id, lease.root_id), eq(logs.epoch, lease.epoch));

export async function holdsLease(db: Db, lease: Lease): Promise<boolean> {
  return (await db.$count(logs, held(lease))) > 0;
}

export async function forgiveCrashes(db: Db, lease: Lease): Promise<void> {
  await db.update(logs).set({ crashes: 0 }).where(held(lease));
}

/** Hands over all that an instance owns, which doesn't count as a crash. */
export async function retireInstance(db: Db, id: string): Promise<void> {
  await db
    .update(logs)
    .set({ owner: null, epoch: sql`${logs.epoch} + 1` })
    .where(and(sql`${logs.state} <> 'idle'`, eq(logs.owner, id)));
  await db.delete(instances).where(or(eq(instances.id, id), lt(instances.expires_at, sql`now()`)));
}

/** For the embedded database, whose one process knows that no other is alive. */
export async function forgetInstances(db: Db): Promise<void> {
  await db.delete(instances);
}

export async function isAnyBusy(db: Db): Promise<boolean> {
  return (await db.$count(logs, sql`${logs.state} <> 'idle'`)) > 0;
}

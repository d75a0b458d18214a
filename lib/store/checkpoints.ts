import { and, desc, eq, getTableColumns, isNotNull, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import type { Db } from "@/db/connection";
import { checkpointStore, checkpoints, logs, sessions } from "@/db/schema";

export type CheckpointRow = typeof checkpoints.$inferSelect;
export type CheckpointKey = Pick<CheckpointRow, "root_id" | "id">;
export type NewCheckpoint = Omit<typeof checkpoints.$inferInsert, "position" | "after_message">;

const withKey = ({ root_id, id }: CheckpointKey): SQL | undefined =>
  and(eq(checkpoints.root_id, root_id), eq(checkpoints.id, id));

/** Returns its position. Of a chat's closed checkpoints, none needs its tree once there is a newer one. */
export async function addCheckpoint(db: Db, row: NewCheckpoint): Promise<number> {
  if (row.kind === "workspace" && row.tree)
    await db.execute(
      sql`update checkpoints set tree = null where root_id = ${row.root_id} and tree is not null and not is_open`,
    );
  const [added] = await db
    .insert(checkpoints)
    .values({
      ...row,
      position: sql`(select coalesce(max(position), 0) + 1 from checkpoints where root_id = ${row.root_id})`,
      after_message: sql`(
        select message_id from entries where root_id = ${row.root_id} and message_id is not null order by seq desc limit 1)`,
    })
    .returning({ position: checkpoints.position });
  return added?.position ?? 0;
}

export async function markOpenUnasked(db: Db, rootId: string): Promise<void> {
  await db
    .update(checkpoints)
    .set({ was_unasked: true })
    .where(and(eq(checkpoints.root_id, rootId), sql`is_open`));
}

export async function noteAlive(db: Db, key: CheckpointKey, call_ids: string[]): Promise<void> {
  await db
    .update(checkpoints)
    .set({ ended_at: new Date(), call_ids })
    .where(and(withKey(key), sql`is_open`));
}

/** For two rows named `own` and `other`: another chat worked in some of the same folders at the same time. */
const OVERLAP = sql`other.root_id <> own.root_id and other.began_at <= own.ended_at
  and (other.is_open or other.ended_at >= own.began_at)
  and (starts_with(other.workspace || '/', own.workspace || '/') or starts_with(own.workspace || '/', other.workspace || '/'))`;

const overlapOf = (row: string): SQL =>
  sql.raw(
    `jsonb_build_object('isCertain', ${row}.kind <> 'workspace', 'workspace', ${row}.workspace, 'record', ${row}.record)`,
  );

/**
 * Also exchanges records with the checkpoints that it overlaps. Returns false if it was closed already:
 * that stands, whatever a former holder finds later.
 */
export async function closeCheckpoint(
  db: Db,
  key: CheckpointKey & Partial<Pick<CheckpointRow, "call_ids">>,
  record: string | undefined,
): Promise<boolean> {
  const closed = await db
    .update(checkpoints)
    .set({
      record,
      call_ids: key.call_ids,
      is_open: false,
      ended_at: new Date(),
      tree: sql`case when kind = 'workspace' then tree end`,
    })
    .where(and(withKey(key), sql`is_open`));
  if (closed.count === 0) return false;
  const isOwn = sql`own.root_id = ${key.root_id} and own.id = ${key.id}`;
  await db.execute(sql`
    with told as (
      update checkpoints as other set overlapping = other.overlapping || ${overlapOf("own")} from checkpoints as own
      where ${isOwn} and own.record is not null and other.kind = 'workspace' and ${OVERLAP}
    )
    update checkpoints as own set overlapping = own.overlapping || (
      select coalesce(jsonb_agg(${overlapOf("other")} order by other.began_at), '[]') from checkpoints as other
      where ${OVERLAP} and not other.is_open and other.record is not null
        and not own.overlapping @> jsonb_build_array(${overlapOf("other")})
    ) where ${isOwn} and own.kind = 'workspace'`);
  return true;
}

export async function deleteOpenCheckpoint(db: Db, key: CheckpointKey): Promise<void> {
  await db.delete(checkpoints).where(and(withKey(key), eq(checkpoints.is_open, true)));
}

export function openCheckpoints(db: Db, rootId: string): Promise<CheckpointRow[]> {
  return db
    .select()
    .from(checkpoints)
    .where(and(eq(checkpoints.root_id, rootId), sql`is_open`))
    .orderBy(checkpoints.position);
}

/** A chat's closed checkpoints, or one task's, oldest first. */
export function checkpointsOf(
  db: Db,
  rootId: string,
  taskId?: string,
): Promise<(CheckpointRow & { overlapsOpen: boolean })[]> {
  const own = alias(checkpoints, "own");
  const overlapsOpen = sql<boolean>`exists (select from checkpoints as other where other.is_open and other.kind = 'workspace' and ${OVERLAP})`;
  return db
    .select({ ...getTableColumns(own), overlapsOpen })
    .from(own)
    .where(
      and(
        eq(own.root_id, rootId),
        eq(own.is_open, false),
        taskId === undefined ? undefined : eq(own.task_id, taskId),
      ),
    )
    .orderBy(own.position);
}

/** The newest tree that any chat has of a workspace. */
export async function lastTreeOf(db: Db, workspace: string): Promise<string | undefined> {
  const [row] = await db
    .select({ tree: checkpoints.tree })
    .from(checkpoints)
    .where(
      and(
        eq(checkpoints.workspace, workspace),
        eq(checkpoints.kind, "workspace"),
        isNotNull(checkpoints.tree),
      ),
    )
    .orderBy(desc(checkpoints.began_at))
    .limit(1);
  return row?.tree ?? undefined;
}

/** Gives a fork the checkpoints of the messages that it has. An undo's message has the undo's own id. */
export async function copyCheckpoints(db: Db, sourceId: string, id: string): Promise<void> {
  await db.execute(sql`
    insert into checkpoints (root_id, position, id, after_message, task_id, call_ids, kind, refers_to, workspace, is_open, was_unasked, record, overlapping, began_at, ended_at)
    select ${id}, position, id, after_message, task_id, call_ids, kind, refers_to, workspace, false, was_unasked, record, overlapping, began_at, ended_at
    from checkpoints where root_id = ${sourceId} and not is_open
      and case when kind in ('undo', 'redo') then id::text else after_message end in (select message_id from entries where root_id = ${id})`);
}

export type HoldingRow = CheckpointRow & { isBusy: boolean; user_id: string };

/** Every checkpoint that holds something in the store, newest first, with its chat's owner. */
export function holdingCheckpoints(db: Db): Promise<HoldingRow[]> {
  return db
    .select({
      ...getTableColumns(checkpoints),
      isBusy: sql<boolean>`${logs.state} <> 'idle'`,
      user_id: sessions.user_id,
    })
    .from(checkpoints)
    .innerJoin(logs, eq(logs.root_id, checkpoints.root_id))
    .innerJoin(sessions, eq(sessions.id, checkpoints.root_id))
    .where(sql`tree is not null or record is not null`)
    .orderBy(desc(checkpoints.began_at));
}

export async function dropFromCheckpoints(db: Db, column: "tree" | "record", ids: string[]): Promise<void> {
  await db.execute(sql`
    update checkpoints set ${sql.raw(column)} = null where not is_open and id = any(string_to_array(${ids.join()}, ',')::uuid[])`);
}

const IS_SWEEPING = sql<boolean>`exists (select from instances where id = sweeper and expires_at > now())`;

/** The store's size, which counts what no checkpoint holds any more until the next sweep. */
export async function storedBytes(db: Db): Promise<number> {
  return (await db.select({ bytes: checkpointStore.bytes }).from(checkpointStore))[0]?.bytes ?? 0;
}

/** How often a sweep has begun or ended, or `undefined` during one. */
export async function sweepCount(db: Db): Promise<number | undefined> {
  const [row] = await db
    .select({ sweeps: checkpointStore.sweeps, isSweeping: IS_SWEEPING })
    .from(checkpointStore);
  return row?.isSweeping ? undefined : row?.sweeps;
}

/** Returns the store's size, unless a sweep has begun since that count. No sweep begins until the transaction ends. */
export async function growStore(tx: Db, sweeps: number, addedBytes: number): Promise<number | undefined> {
  const [row] = await tx
    .update(checkpointStore)
    .set({ bytes: sql`bytes + ${addedBytes}` })
    .where(eq(checkpointStore.sweeps, sweeps))
    .returning();
  return row?.bytes;
}

/** For objects that were linked into the store, which the next sweep deletes unless a checkpoint holds them by then. */
export async function addToStore(db: Db, bytes: number): Promise<void> {
  await db.update(checkpointStore).set({ bytes: sql`bytes + ${bytes}` });
}

/** Returns false if another sweep is under way. */
export async function beginSweep(db: Db, sweeper: string): Promise<boolean> {
  const begun = await db
    .update(checkpointStore)
    .set({ sweeps: sql`sweeps + 1`, sweeper })
    .where(sql`sweeper = ${sweeper} or not ${IS_SWEEPING}`);
  return begun.count > 0;
}

export async function endSweep(db: Db, sweeper: string, bytes: number | undefined): Promise<void> {
  await db
    .update(checkpointStore)
    .set({ sweeps: sql`sweeps + 1`, sweeper: null, bytes })
    .where(eq(checkpointStore.sweeper, sweeper));
}

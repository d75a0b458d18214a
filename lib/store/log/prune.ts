import { type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";

export interface ReplayWindow {
  ms: number;
  events: number;
}

/**
 * Deletes the partials of segments that closed before the replay window, and records how far.
 * Pruning goes log by log, so that it never holds up appends for long. Returns the number deleted.
 */
export async function prunePartials(db: Db, window: ReplayWindow): Promise<number> {
  const expired = (root: SQL, after: SQL): SQL => sql`
    select message_id from entries
    where entries.root_id = ${root} and entries.seq > ${after}
      and (created_at <= now() - make_interval(secs => ${window.ms / 1000})
           or entries.seq < (select head from logs where logs.root_id = ${root}) - 2 * ${window.events}::bigint)`;
  const candidates = await db.execute<{ root_id: string; first: string }>(sql`
    with recursive roots as (
      (select root_id, seq from partials order by root_id, seq limit 1)
      union all
      select next.* from roots, lateral (
        select root_id, seq from partials where root_id > roots.root_id order by root_id, seq limit 1
      ) as next
    ) select root_id, seq as first from roots
    where exists (${expired(sql`roots.root_id`, sql`roots.seq`)} offset 0)`);

  let deleted = 0;
  for (const { root_id, first } of candidates) {
    const [row] = await db.execute<{ count: number }>(sql`
      with expired as (
        ${expired(sql`${root_id}::uuid`, sql`${first}::bigint`)}
      ), gone as (
        delete from partials
        where root_id = ${root_id} and message_id in (select message_id from expired)
        returning seq
      )
      update logs set pruned_through = greatest(pruned_through, (select max(seq) from gone))
      where root_id = ${root_id} and exists (select from gone)
      returning (select count(*) from gone)::int as count`);
    deleted += row?.count ?? 0;
  }
  return deleted;
}

import { sql } from "drizzle-orm";
import type { Connection, Db } from "@/db/connection";

export interface ReplayWindow {
  ms: number;
  events: number;
}

/**
 * Deletes the partials of segments that closed before the replay window, and records how far.
 * It works log by log, so that it never holds up appends for long. Returns the number deleted.
 */
export async function prunePartials(db: Db, window: ReplayWindow): Promise<number> {
  const candidates = await db.execute<{ root_id: string; first: string }>(sql`
    with recursive roots as (
      (select root_id, seq from partials order by root_id, seq limit 1)
      union all
      select next.* from roots, lateral (
        select root_id, seq from partials where root_id > roots.root_id order by root_id, seq limit 1
      ) as next
    ) select root_id, seq as first from roots`);

  let deleted = 0;
  for (const { root_id, first } of candidates) {
    const [row] = await db.execute<{ count: number }>(sql`
      with expired as (
        select message_id from entries
        where root_id = ${root_id} and seq > ${first}
          and (created_at <= now() - make_interval(secs => ${window.ms / 1000})
               or seq < (select head from logs where root_id = ${root_id}) - 2 * ${window.events}::bigint)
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

/** The embedded database has no autovacuum. */
export async function tidyEmbedded({ sql: client, embedded }: Connection): Promise<void> {
  if (!embedded) return;
  await client`vacuum partials, logs, instances, inbox, prompts, sessions, entries`;
}

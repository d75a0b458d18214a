import { sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import type { OmniMessage } from "@/lib/protocol/messages";

// A task's row is written by `changeRoot`, in the statements that begin and end the task.

/** Gives a fork the rows of the tasks that it copied, at their places in its own log. One that it cuts short counts as stopped. */
export async function copyTasks(
  tx: Db,
  { sourceId, end, id }: { sourceId: string; end: number; id: string },
  places: Map<string, number>,
): Promise<void> {
  const [next] = await tx.execute<{ body: string }>(sql`
    select body from entries where root_id = ${sourceId} and session_id = root_id and seq >= ${end}
      and (kind = 'prompt' or type = 'request_begin') order by seq limit 1`);
  const payload: OmniMessage["payload"] | undefined = next && JSON.parse(next.body).payload;
  const cutShort = payload && "task_id" in payload ? payload.task_id : undefined;
  await tx.execute(sql`
    insert into tasks (root_id, seq, id, source, started_by, outcome, started_at, ended_at)
    select distinct on (place.key) ${id}::uuid, place.value::bigint, id, source, started_by,
      case when outcome is null or id = ${cutShort ?? ""} then 'stopped' else outcome end, started_at, coalesce(ended_at, now())
    from tasks join json_each_text(${JSON.stringify(Object.fromEntries(places))}::text::json) as place on place.key = id
    where root_id = ${sourceId} order by place.key, seq desc`);
}

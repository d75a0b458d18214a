import type { TransactionSql } from "postgres";

/**
 * A task that was running at the time of a backup went on afterwards, so all that it would do next may be
 * done already. Each is told to pause, unless it can do nothing anyway until a person answers.
 */
export async function holdTasks(tx: TransactionSql): Promise<void> {
  // An answer, an undo, an edit or a transfer that was on its way has had its effect too.
  await tx`delete from directives where type in ('answer', 'reversal', 'edit', 'transfer')`;
  await tx`delete from checkpoints where is_open and kind in ('undo', 'redo')`;
  await tx`
    insert into directives (root_id, type, key, position, status, body)
    select root_id, 'stop', '', revision + 1, 'waiting', '{"afterRestore":true}' from logs
    where state <> 'idle' and not (
      json_array_length(digest -> 'approvals') > 0 and (
        select type = 'request_end' and status = 'completed' and session_id = root_id from entries
        where entries.root_id = logs.root_id and type in ('request_begin', 'request_end', 'subagent')
        order by seq desc limit 1
      ) and not exists (
        select from entries where entries.root_id = logs.root_id and type = 'subagent' and seq > (
          select max(seq) from entries where session_id = logs.root_id and type = 'request_begin')
      )
    )
    on conflict (root_id, type, key) do nothing`;
}

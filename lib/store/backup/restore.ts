import type { TransactionSql } from "postgres";
import type { Connection } from "@/db/connection";
import { prepareTransfer } from "./columns";
import { TABLES } from "./file";
import { loadBackup } from "./load";

export interface Restored {
  chats: number;
  /** How many of them had a task running, which goes on. */
  busy: number;
  /** The providers and MCP servers whose secrets couldn't be unsealed. */
  lostSecrets: string[];
}

/** Replaces the database's contents in one transaction. Running instances notice, and follow. */
export function restoreBackup(
  { sql, exclusively }: Connection,
  file: string,
  canUnseal: (sealed: string) => boolean,
): Promise<Restored> {
  const replace = async (tx: TransactionSql): Promise<Restored> => {
    await prepareTransfer(tx);
    await tx.unsafe(`lock table ${TABLES}`);
    await tx.unsafe("create temporary table former on commit drop as select root_id, head, epoch from logs");
    await tx.unsafe(`truncate ${TABLES}, loose_logs`);
    await loadBackup(tx, file);
    await tx`update configuration set version = version + 1`;

    // A new epoch fences the former owner, and a head beyond every id given out makes clients resync.
    await tx.unsafe("update logs set owner = null");
    await tx.unsafe(`
      update logs set epoch = greatest(logs.epoch, former.epoch) + 1,
        head = greatest(logs.head, former.head) + 1, pruned_through = greatest(logs.head, former.head) + 1
      from former where former.root_id = logs.root_id`);
    const lost = new Set([
      ...(await dropUnreadable(tx, "providers", "sealed_key", canUnseal)),
      ...(await dropUnreadable(tx, "providers", "sealed_headers", canUnseal)),
      ...(await dropUnreadable(tx, "mcp_servers", "sealed_config", canUnseal)),
    ]);
    const [counted] = await tx<{ chats: number; busy: number }[]>`
      select count(*)::int as chats, (count(*) filter (where state <> 'idle'))::int as busy from logs`;
    return { chats: 0, busy: 0, ...counted, lostSecrets: [...lost] };
  };
  return exclusively(() => sql.begin(replace));
}

async function dropUnreadable(
  tx: TransactionSql,
  table: string,
  column: string,
  canUnseal: (sealed: string) => boolean,
): Promise<string[]> {
  const rows = await tx<{ name: string; sealed: string }[]>`
    select name, ${tx(column)} as sealed from ${tx(table)} where ${tx(column)} is not null`;
  const names = rows.filter(({ sealed }) => !canUnseal(sealed)).map(({ name }) => name);
  await tx`update ${tx(table)} set ${tx(column)} = null where name = any(${names}::text[])`;
  return names;
}

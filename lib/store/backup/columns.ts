import type { Sql, TransactionSql } from "postgres";

/** A table's columns and their SQL types, in order. None if there is no such table. */
export async function columnsOf(sql: Sql | TransactionSql, table: string): Promise<Map<string, string>> {
  const rows = await sql<{ name: string; type: string }[]>`
    select attname::text as name, format_type(atttypid, atttypmod) as type from pg_attribute
    where attrelid = to_regclass(${table}) and attnum > 0 and not attisdropped order by attnum`;
  return new Map(rows.map(({ name, type }) => [name, type]));
}

/** Makes text forms the same on every server, and lets the transaction wait for the disk. */
export async function prepareTransfer(tx: TransactionSql): Promise<void> {
  await tx`
    select set_config('DateStyle', 'ISO', true), set_config('bytea_output', 'hex', true),
           set_config('idle_in_transaction_session_timeout', '0', true)`;
}

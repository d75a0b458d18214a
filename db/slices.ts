import { type SQL, sql } from "drizzle-orm";

const SLICE_ROWS = 200;
const SLICE_BYTES = 256 * 1024;

interface Slice {
  columns: SQL;
  /** A table, with the condition that skips the slices before. */
  from: SQL;
  order: SQL;
  /** The column that can be large. */
  payload: SQL;
}

/** A query for a table's next rows: so few and so small that it is soon done, but at least one. */
export function nextSlice({ columns, from, order, payload }: Slice): SQL {
  return sql`
    select ${columns} from (
      select *, sum(octet_length(${payload})) over (order by ${order}) - octet_length(${payload}) as bytes_before
      from (select * from ${from} order by ${order} limit ${sql.raw(String(SLICE_ROWS))}) as first
    ) as sized where bytes_before < ${SLICE_BYTES} order by bytes_before`;
}

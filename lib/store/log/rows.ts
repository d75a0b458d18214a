import type { entries } from "@/db/schema";
import type { Entry, EntryKind } from "@/lib/trace/entries";

/** An entry as readers get it: `body` is the JSON of its message or event, as it goes on the wire. */
export interface StoredEntry {
  seq: number;
  kind: EntryKind;
  body: string;
}

export type Row = Required<Omit<typeof entries.$inferInsert, "created_at">>;

const TYPES: Record<keyof Row, string> = {
  root_id: "uuid",
  seq: "bigint",
  session_id: "uuid",
  kind: "text",
  type: "text",
  status: "text",
  message_id: "text",
  tool_call_id: "text",
  body: "text",
};

/** A row's columns, for statements that take rows as JSON. */
export const ENTRY_RECORD = {
  names: Object.keys(TYPES).join(),
  typed: Object.entries(TYPES)
    .map(([name, type]) => `${name} ${type}`)
    .join(),
};

export function rowOf(root_id: string, seq: number, entry: Entry): Row {
  const row: Row = {
    root_id,
    seq,
    session_id: root_id,
    kind: entry.kind,
    type: entry.kind === "event" ? entry.event.type : entry.message.payload.type,
    status: null,
    message_id: null,
    tool_call_id: null,
    body: JSON.stringify(entry.kind === "event" ? entry.event : entry.message),
  };
  if (entry.kind === "event") return row;

  const { id, origin, payload } = entry.message;
  row.message_id = id;
  row.session_id = origin?.at(-1) ?? root_id;
  if ("status" in payload) row.status = payload.status;
  if ("stop_reason" in payload) row.status = payload.stop_reason;
  if ("tool_call_id" in payload) row.tool_call_id = payload.tool_call_id ?? null;
  return row;
}

import { join } from "node:path";
import { eq } from "drizzle-orm";
import { connect, type Db } from "@/db/connection";
import { migrate } from "@/db/migrate";
import { entries, logs } from "@/db/schema";
import { OPERATOR_ID } from "@/lib/protocol/choices";
import { createMessage, type Payload } from "@/lib/protocol/messages";
import { usageOf } from "@/lib/protocol/usage";
import { rowOf } from "@/lib/store/log/rows";
import { insertSession } from "@/lib/store/sessions/sessions";
import { ensureWorkspace } from "@/lib/store/sessions/workspaces";
import { entryOf } from "@/lib/trace/entries";
import type { Variables } from "./stage";

const MODEL = { provider: "openai", model_id: "bench", effort: null };

/** Writes straight to the database of a server that isn't running. */
export async function seeding<T>(
  { DATABASE_URL, WEFT_DATA_DIR = "" }: Variables,
  work: (db: Db) => Promise<T>,
): Promise<T> {
  const {
    unprepared: db,
    sql,
    close,
  } = await connect(DATABASE_URL ? { url: DATABASE_URL } : { folder: join(WEFT_DATA_DIR, "db") });
  await migrate(db);
  const result = await work(db);
  // What upkeep would have done while a real database grew. The embedded one never gathers statistics.
  await sql.unsafe(DATABASE_URL ? "vacuum analyze" : "vacuum");
  await close();
  return result;
}

/** Five messages. */
function exchange(number: number, word: string): Payload[] {
  const task_id = `task ${number}`;
  const usage = usageOf({ input: 900, output: 60 });
  const answer = `Answer ${number} has **two** paragraphs.\n\n- One \`item\`\n- And another, with a few more words to fill the line.`;
  return [
    {
      type: "text",
      role: "user",
      text: `Question ${number} about ${word}`,
      stop_reason: "completed",
      task_id,
    },
    { type: "request_begin", task_id, turn: 1, ...MODEL },
    { type: "text", role: "assistant", text: answer, stop_reason: "completed" },
    { type: "token_usage", request: usage, session: usage, duration_ms: 900, context_window: 128_000 },
    { type: "request_end", status: "completed", finish_reason: "stop" },
  ];
}

/** A chat of that many messages, which ends in a compaction. */
export async function seedChat(
  db: Db,
  messages: number,
  word = "weaving",
  user_id = OPERATOR_ID,
): Promise<string> {
  const id = crypto.randomUUID();
  await insertSession(db, {
    id,
    user_id,
    title: "Seeded",
    title_source: "user",
    ...MODEL,
    approval_mode: "allow-all",
    max_turns: 100,
    chat_id: id,
    workspace_id: await ensureWorkspace(db, { source: "made", id }),
  });
  const payloads: Payload[] = [
    { type: "session_meta", session_id: id, ...MODEL, system_prompt: "", tools: [], workspace: "" },
    ...Array.from({ length: messages / 5 }, (_, number) => exchange(number, word)).flat(),
    { type: "compaction_begin", reason: "manual", ...MODEL },
    { type: "compaction_end", reason: "manual", status: "completed", summary: "Many questions." },
  ];
  const rows = payloads.map((payload, index) => rowOf(id, index + 1, entryOf(createMessage(payload))));
  for (let start = 0; start < rows.length; start += 1000)
    await db.insert(entries).values(rows.slice(start, start + 1000));
  await db.update(logs).set({ head: rows.length }).where(eq(logs.root_id, id));
  return id;
}

import { and, desc, eq, inArray, isNotNull, isNull, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { bisections, entries } from "@/db/schema";
import { parseObject } from "@/lib/common/json";
import { argumentsToRun, type ToolCall, type ToolCallOutput } from "@/lib/protocol/messages";

export type BisectionRow = typeof bisections.$inferSelect;
export type Findings = BisectionRow["findings"];

/** Replaces the version's last one, unless that is still running. */
export async function beginBisection(db: Db, row: BisectionRow): Promise<boolean> {
  const begun = await db
    .insert(bisections)
    .values(row)
    .onConflictDoUpdate({ target: bisections.root_id, set: row, setWhere: isNull(bisections.holder) });
  return begun.count > 0;
}

export async function readBisection(db: Db, rootId: string): Promise<BisectionRow | undefined> {
  return (await db.select().from(bisections).where(eq(bisections.root_id, rootId)))[0];
}

export function runningBisections(db: Db): Promise<number> {
  return db.$count(bisections, isNotNull(bisections.holder));
}

/** A verdict ends it. Once it has ended, nothing more is stored. */
export async function noteFindings(db: Db, { root_id, id }: BisectionRow, findings: Findings): Promise<void> {
  await db
    .update(bisections)
    .set({ findings, ...(findings.verdict && { holder: null }) })
    .where(and(eq(bisections.root_id, root_id), eq(bisections.id, id), isNotNull(bisections.holder)));
}

/** Takes over those whose instance is gone. */
export function claimBisections(db: Db, holder: string): Promise<BisectionRow[]> {
  return db
    .update(bisections)
    .set({ holder, id: sql`gen_random_uuid()`, attempts: sql`attempts + 1` })
    .where(
      sql`holder <> ${holder} and not exists (select from instances where instances.id = holder and expires_at > now())`,
    )
    .returning();
}

/** A call, and the first text of its task's prompt. */
export async function readCallWithPrompt(
  db: Db,
  rootId: string,
  { callId, taskId }: { callId: string; taskId: string },
): Promise<{ call?: ToolCall; prompt?: string }> {
  const first = async (where: ReturnType<typeof and>): Promise<string | undefined> => {
    const query = db
      .select({ body: entries.body })
      .from(entries)
      .where(and(eq(entries.root_id, rootId), where));
    return (await query.orderBy(entries.seq).limit(1))[0]?.body;
  };
  const call = await first(and(eq(entries.type, "tool_call"), eq(entries.tool_call_id, callId)));
  // Within a JSON string every quote is escaped, so no prompt's own words can pass for this field.
  const namesTask = sql`strpos(body, ${`"task_id":${JSON.stringify(taskId)}`}) > 0`;
  const prompt = await first(and(eq(entries.kind, "prompt"), eq(entries.type, "text"), namesTask));
  return { call: call && JSON.parse(call).payload, prompt: prompt && JSON.parse(prompt).payload.text };
}

/** The calls in which the agent ran exactly this command and it succeeded. */
export async function callsThatPassed(db: Db, rootId: string, cmd: string): Promise<string[]> {
  // The arguments are JSON within JSON.
  const quoted = JSON.stringify(JSON.stringify(cmd).slice(1, -1)).slice(1, -1);
  const own = and(
    eq(entries.root_id, rootId),
    eq(entries.type, "tool_call"),
    sql`strpos(body, ${quoted}) > 0`,
  );
  const calls = await db
    .select({ body: entries.body })
    .from(entries)
    .where(own)
    .orderBy(desc(entries.seq))
    .limit(100);
  const ids = calls
    .map(({ body }): ToolCall => JSON.parse(body).payload)
    .flatMap((call) => (parseObject(argumentsToRun(call))?.cmd === cmd ? call.tool_call_id : []));
  const outputs = await db
    .select({ body: entries.body })
    .from(entries)
    .where(
      and(
        eq(entries.root_id, rootId),
        eq(entries.type, "tool_call_output"),
        inArray(entries.tool_call_id, ids),
      ),
    );
  return outputs
    .map(({ body }): ToolCallOutput => JSON.parse(body).payload)
    .flatMap(({ stop_reason, tool_call_id }) => (stop_reason === "completed" ? tool_call_id : []));
}

import { and, eq, inArray, isNotNull, isNull, ne, type Placeholder, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { attachments, entries, inbox, prompts } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import { createMessage, type OmniMessage, type PromptPayload } from "@/lib/protocol/messages";
import type { WaitingPrompt, WhenBusy } from "@/lib/protocol/resources";
import { STOP } from "./inbox";
import { type Lease, lockLog, type Transition, transition } from "./instances/leases";
import { retitle } from "./sessions/sessions";

export interface NewPrompt {
  id: string;
  input: PromptPayload[];
  files: Omit<typeof attachments.$inferInsert, "root_id">[];
  whenBusy?: WhenBusy;
  /** The chat's title, if it has none yet. */
  title: string;
}

export type Submitted = { status: "duplicate" | "waiting" } | ({ status: "started" } & Transition);

type PromptRow = typeof prompts.$inferSelect;

const of = (rootId: string | Placeholder, ...more: (SQL | undefined)[]): SQL | undefined =>
  and(eq(prompts.root_id, rootId), ...more);
const undelivered = sql`status in ('waiting', 'taken')`;

function taskInProgress(hint: string): Refused {
  return new Refused(409, "task_in_progress", `This chat is busy. ${hint}`);
}

/** Stores a prompt. If the session is idle, the task starts here, and `owner` gets its lease. */
export function submitPrompt(db: Db, rootId: string, prompt: NewPrompt, owner: string): Promise<Submitted> {
  return db.transaction(async (tx): Promise<Submitted> => {
    const log = await lockLog(tx, rootId);
    const idle = log.state === "idle";
    // A prompt that a Stop handed back never ran, so its id may be sent again.
    const stored = await tx.execute(sql`
      with stored as (
        insert into prompts (root_id, id, position, when_busy, status, message_id, input)
        values (
          ${rootId}, ${prompt.id},
          (select coalesce(max(position), 0) + 1 from prompts where root_id = ${rootId}),
          ${idle ? null : (prompt.whenBusy ?? null)}, ${idle ? "taken" : "waiting"},
          ${crypto.randomUUID()}, ${JSON.stringify(prompt.input)}::text::json
        )
        on conflict (root_id, id) do update
        set (position, when_busy, status, message_id, input) =
          (excluded.position, excluded.when_busy, excluded.status, excluded.message_id, excluded.input)
        where prompts.status = 'returned'
        returning root_id
      )
      update sessions set updated_at = now() from stored where id = stored.root_id returning title_source`);
    if (!stored[0]) return { status: "duplicate" };
    // The refusal rolls the insert back.
    if (!idle && !prompt.whenBusy) throw taskInProgress('Wait, or set when_busy to "steer" or "queue".');

    for (const file of prompt.files) await tx.insert(attachments).values({ ...file, root_id: rootId });
    if (stored[0].title_source === "none")
      await retitle(tx, rootId, prompt.title, { from: "none", to: "prompt" });
    return idle
      ? { status: "started", ...(await transition(tx, log, ["running"], owner)) }
      : { status: "waiting" };
  });
}

export function beginCompaction(db: Db, rootId: string, owner: string): Promise<Transition> {
  return db.transaction(async (tx) => {
    const log = await lockLog(tx, rootId);
    if (log.state !== "idle") throw taskInProgress("Compact it when it is idle.");
    return transition(tx, log, ["compacting"], owner);
  });
}

/** Whether a compaction by hand was asked for and has yet to begin, here or on an instance before this one. */
export async function isCompactionDue(db: Db, { root_id, head, state }: Lease): Promise<boolean> {
  if (state !== "compacting") return false;
  // Until it begins, the change of state is the last entry.
  // A task's own compaction has one too, after its beginning.
  const recent = await db
    .select({ type: entries.type })
    .from(entries)
    .where(and(eq(entries.root_id, root_id), inArray(entries.seq, [head - 1, head])))
    .orderBy(entries.seq);
  return recent.at(-1)?.type === "task_state" && recent[0]?.type !== "compaction_begin";
}

/** Ends a task. If a prompt is waiting, the next task starts in the same transaction. */
export function finishTask(db: Db, lease: Lease): Promise<Transition | undefined> {
  const rootId = lease.root_id;
  return db.transaction(async (tx) => {
    const log = await lockLog(tx, rootId);
    if (log.epoch !== lease.epoch || !log.owner) return undefined;
    // Only a task that was given up can have left its own prompt, which has no `when_busy`, undelivered.
    const next = await tx.execute(sql`
      with emptied as (
        delete from inbox where root_id = ${rootId}
      ), returned as (
        update prompts set status = 'returned' where root_id = ${rootId} and ${undelivered} and when_busy is null
      )
      update prompts set status = 'taken', when_busy = null
      where root_id = ${rootId} and id = (
        select id from prompts where root_id = ${rootId} and ${undelivered} and when_busy is not null
        order by position limit 1 for update
      ) returning id`);
    return transition(tx, log, next.length > 0 ? ["idle", "running"] : ["idle"], log.owner);
  });
}

/** Asks the owner to stop, and hands back the waiting prompts. `undefined` if the session is idle. */
export function requestStop(db: Db, rootId: string): Promise<WaitingPrompt[] | undefined> {
  return db.transaction(async (tx) => {
    const log = await lockLog(tx, rootId);
    if (log.state === "idle") return undefined;
    await tx.insert(inbox).values({ root_id: rootId, key: STOP }).onConflictDoNothing();
    const returned = await tx
      .update(prompts)
      .set({ status: "returned" })
      .where(of(rootId, eq(prompts.status, "waiting")))
      .returning();
    return inOrder(returned).map(waitingPromptOf);
  });
}

const unloggedOpening = prepared((db) =>
  db
    .select()
    .from(prompts)
    .where(of(sql.placeholder("rootId"), undelivered, isNull(prompts.when_busy))),
);

/** The prompt that starts the current task, unless the log has it already. */
export async function openingPrompt(db: Db, rootId: string): Promise<OmniMessage[]> {
  return (await unloggedOpening(db).execute({ rootId })).flatMap(messagesOf);
}

const takingOfSteers = prepared((db) => {
  const [rootId, epoch] = [sql.placeholder("root_id"), sql.placeholder("epoch")];
  const isOwner = sql`exists (select from logs where root_id = ${rootId} and epoch = ${epoch})`;
  return db
    .update(prompts)
    .set({ status: "taken" })
    .where(of(rootId, undelivered, eq(prompts.when_busy, "steer"), isOwner))
    .returning();
});

/** A taken prompt can't be taken back. The append that logs it marks it delivered. */
export async function takeSteers(db: Db, lease: Lease): Promise<OmniMessage[]> {
  return inOrder(await takingOfSteers(db).execute(lease)).flatMap(messagesOf);
}

export async function waitingPrompts(db: Db, rootId: string): Promise<WaitingPrompt[]> {
  const shown = sql`(${isNotNull(prompts.when_busy)} or ${eq(prompts.status, "returned")})`;
  const rows = await db
    .select()
    .from(prompts)
    .where(of(rootId, ne(prompts.status, "delivered"), shown));
  return inOrder(rows).map(waitingPromptOf);
}

export async function takeBackPrompt(db: Db, rootId: string, id: string): Promise<WaitingPrompt> {
  const [row] = await db
    .delete(prompts)
    .where(of(rootId, eq(prompts.id, id), inArray(prompts.status, ["waiting", "returned"])))
    .returning();
  if (row) return waitingPromptOf(row);
  if (!(await db.$count(prompts, of(rootId, eq(prompts.id, id))))) throw notFound("waiting prompt");
  throw new Refused(409, "already_delivered", "The model has this prompt already.");
}

function inOrder(rows: PromptRow[]): PromptRow[] {
  return rows.toSorted((a, b) => a.position - b.position);
}

function waitingPromptOf({ id, status, when_busy, input }: PromptRow): WaitingPrompt {
  return { id, status: status === "returned" || !when_busy ? "returned" : when_busy, input };
}

function messagesOf({ id, input, message_id }: PromptRow): OmniMessage[] {
  return input.map((part, index) =>
    createMessage({ ...part, task_id: id }, Date.now(), index === 0 ? message_id : undefined),
  );
}

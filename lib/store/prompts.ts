import { and, eq, exists, inArray, isNotNull, isNull, ne, type SQL, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { attachments, inbox, logs, prompts, sessions } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import { createMessage, type OmniMessage, type PromptPayload } from "@/lib/protocol/messages";
import type { WaitingPrompt, WhenBusy } from "@/lib/protocol/resources";
import { STOP } from "./inbox";
import { held, type Lease, lockLog, type Transition, transition } from "./leases";
import { retitle } from "./sessions";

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

const of = (rootId: string, ...more: (SQL | undefined)[]): SQL | undefined =>
  and(eq(prompts.root_id, rootId), ...more);
const undelivered = inArray(prompts.status, ["waiting", "taken"]);

function taskInProgress(hint: string): Refused {
  return new Refused(409, "task_in_progress", `This chat is busy. ${hint}`);
}

/** Stores a prompt. If the session is idle, the task starts here, and `owner` gets its lease. */
export function submitPrompt(db: Db, rootId: string, prompt: NewPrompt, owner: string): Promise<Submitted> {
  return db.transaction(async (tx): Promise<Submitted> => {
    const log = await lockLog(tx, rootId);
    // A prompt that a Stop handed back never ran, so its id may be sent again.
    await tx.delete(prompts).where(of(rootId, eq(prompts.id, prompt.id), eq(prompts.status, "returned")));
    if (await tx.$count(prompts, of(rootId, eq(prompts.id, prompt.id)))) return { status: "duplicate" };
    const idle = log.state === "idle";
    if (!idle && !prompt.whenBusy) throw taskInProgress('Wait, or set when_busy to "steer" or "queue".');

    await tx.insert(prompts).values({
      root_id: rootId,
      id: prompt.id,
      position: sql`(select coalesce(max(position), 0) + 1 from prompts where root_id = ${rootId})`,
      when_busy: idle ? null : prompt.whenBusy,
      status: idle ? "taken" : "waiting",
      message_id: crypto.randomUUID(),
      input: prompt.input,
    });
    for (const file of prompt.files) await tx.insert(attachments).values({ ...file, root_id: rootId });
    await tx.update(sessions).set({ updated_at: sql`now()` }).where(eq(sessions.id, rootId));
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

/** Ends a task. If a prompt is waiting, the next task starts in the same transaction. */
export function finishTask(db: Db, lease: Lease): Promise<Transition | undefined> {
  const rootId = lease.root_id;
  return db.transaction(async (tx) => {
    const log = await lockLog(tx, rootId);
    if (log.epoch !== lease.epoch || !log.owner) return undefined;
    await tx.delete(inbox).where(eq(inbox.root_id, rootId));
    // Only a task that was given up can have left its own prompt undelivered.
    await tx
      .update(prompts)
      .set({ status: "returned" })
      .where(of(rootId, undelivered, isNull(prompts.when_busy)));
    const [next] = await tx
      .select()
      .from(prompts)
      .where(of(rootId, undelivered))
      .orderBy(prompts.position)
      .limit(1)
      .for("update");
    if (!next) return transition(tx, log, ["idle"], log.owner);
    await tx
      .update(prompts)
      .set({ status: "taken", when_busy: null })
      .where(of(rootId, eq(prompts.id, next.id)));
    return transition(tx, log, ["idle", "running"], log.owner);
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

/** The prompt that starts the current task, unless the log has it already. */
export async function openingPrompt(db: Db, rootId: string): Promise<OmniMessage[]> {
  const rows = await db
    .select()
    .from(prompts)
    .where(of(rootId, undelivered, isNull(prompts.when_busy)));
  return rows.flatMap(messagesOf);
}

/** A taken prompt can't be taken back. The append that logs it marks it delivered. */
export async function takeSteers(db: Db, lease: Lease): Promise<OmniMessage[]> {
  const rows = await db
    .update(prompts)
    .set({ status: "taken" })
    .where(
      of(
        lease.root_id,
        undelivered,
        eq(prompts.when_busy, "steer"),
        exists(db.select().from(logs).where(held(lease))),
      ),
    )
    .returning();
  return inOrder(rows).flatMap(messagesOf);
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

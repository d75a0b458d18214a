import { and, eq, inArray, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { entries, type inbox } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { ApprovalRequest } from "@/lib/protocol/events";
import type { Verdict } from "@/lib/protocol/messages";
import { addRule } from "./configuration/rules";
import { type Lease, lockLog } from "./instances/leases";
import { entriesAt } from "./log/read";

export const STOP = "stop";

export type InboxRow = typeof inbox.$inferSelect;

/** The first answer wins, whoever gives it, and a former owner's never does. Returns whether this one won. */
export async function postVerdict(
  db: Db,
  log: Lease,
  toolCallId: string,
  verdict: Verdict,
): Promise<boolean> {
  const inserted = await db.execute(sql`
    insert into inbox (root_id, key, verdict)
    select root_id, ${toolCallId}, ${JSON.stringify(verdict)}::text::json
    from logs where root_id = ${log.root_id} and epoch = ${log.epoch}
    on conflict do nothing returning key`);
  return inserted.length > 0;
}

export interface Answer {
  toolCallId: string;
  verdict: Verdict;
  /** Also stores the rules that the request offered. */
  remember?: "session" | "all";
}

export function answerApproval(
  db: Db,
  rootId: string,
  { toolCallId, verdict, remember }: Answer,
): Promise<void> {
  return db.transaction(async (tx) => {
    const log = await lockLog(tx, rootId);
    const pending = await entriesAt(tx, rootId, log.digest.approvals);
    const request = pending
      .map(({ body }): ApprovalRequest => JSON.parse(body))
      .find(({ tool_call }) => tool_call.payload.tool_call_id === toolCallId);
    if (!request) throw await whyNotPending(tx, rootId, toolCallId);
    if (!(await postVerdict(tx, log, toolCallId, verdict))) throw alreadyDecided();
    if (!remember) return;
    const offered = request.rules ?? (request.rule ? [request.rule] : []);
    if (offered.length === 0)
      throw new Refused(400, "no_rule", "No rule can cover this call, so approve it without remember.");
    for (const rule of offered) await addRule(tx, remember === "all" ? null : rootId, rule);
  });
}

function alreadyDecided(): Refused {
  return new Refused(409, "already_decided", "This call has been decided already.");
}

async function whyNotPending(db: Db, rootId: string, toolCallId: string): Promise<Refused> {
  const rows = await db
    .select({ type: entries.type })
    .from(entries)
    .where(
      and(
        eq(entries.root_id, rootId),
        eq(entries.tool_call_id, toolCallId),
        inArray(entries.type, ["tool_call", "approval_decision"]),
      ),
    );
  if (rows.some((row) => row.type === "approval_decision")) return alreadyDecided();
  if (rows.length === 0) return notFound("tool call");
  return new Refused(409, "not_pending", "This call isn't pending. Answer it after its approval_request.");
}

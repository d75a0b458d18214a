import { and, eq } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { rules, sessions } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { RuleScope } from "@/lib/protocol/events";
import type { Rule } from "@/lib/protocol/resources";

/** One chat, one project, or with neither, all of one person's tasks. */
export type RuleReach = Pick<typeof rules.$inferInsert, "root_id" | "workspace"> & { user_id: string };

export async function addRule(db: Db, reach: RuleReach, scope: RuleScope): Promise<void> {
  await db.insert(rules).values({ id: crypto.randomUUID(), ...reach, ...scope });
}

export async function deleteRulesIn(db: Db, workspace: string): Promise<void> {
  const inIt = eq(rules.workspace, workspace);
  // Even a statement that deletes nothing would raise the configuration's version.
  if (await db.$count(rules, inIt)) await db.delete(rules).where(inIt);
}

export function listRules(db: Db, userId: string): Promise<Rule[]> {
  const { id, tool, command_prefix, network, further_arguments, workdir, host, workspace } = rules;
  return db
    .select({
      id,
      tool,
      command_prefix,
      network,
      further_arguments,
      workdir,
      host,
      workspace,
      session_id: rules.root_id,
      session_title: sessions.title,
    })
    .from(rules)
    .leftJoin(sessions, eq(sessions.id, rules.root_id))
    .where(eq(rules.user_id, userId))
    .orderBy(rules.created_at);
}

export async function deleteRule(db: Db, userId: string, id: string): Promise<void> {
  const deleted = await db.delete(rules).where(and(eq(rules.id, id), eq(rules.user_id, userId)));
  if (deleted.count === 0) throw notFound("rule");
}

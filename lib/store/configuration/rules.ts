import { eq } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { rules, sessions } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { RuleScope } from "@/lib/protocol/events";
import type { Rule } from "@/lib/protocol/resources";

export async function addRule(db: Db, rootId: string | null, scope: RuleScope): Promise<void> {
  await db.insert(rules).values({ id: crypto.randomUUID(), root_id: rootId, ...scope });
}

export function listRules(db: Db): Promise<Rule[]> {
  const { id, tool, command_prefix, network, further_arguments, workdir } = rules;
  return db
    .select({
      id,
      tool,
      command_prefix,
      network,
      further_arguments,
      workdir,
      session_id: rules.root_id,
      session_title: sessions.title,
    })
    .from(rules)
    .leftJoin(sessions, eq(sessions.id, rules.root_id))
    .orderBy(rules.created_at);
}

export async function deleteRule(db: Db, id: string): Promise<void> {
  const deleted = await db.delete(rules).where(eq(rules.id, id)).returning({ id: rules.id });
  if (deleted.length === 0) throw notFound("rule");
}

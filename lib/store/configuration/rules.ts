import { and, eq, isNotNull } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { projects, rules, sessions } from "@/db/schema";
import { notFound, Refused } from "@/lib/protocol/errors";
import type { RuleScope } from "@/lib/protocol/events";
import { LIMITS } from "@/lib/protocol/limits";
import type { Rule } from "@/lib/protocol/resources";

/** One chat, one project, or with neither, all of one person's tasks. */
export type RuleRange = Pick<typeof rules.$inferInsert, "chat_id" | "project_id"> & { user_id: string };

export async function addRule(db: Db, range: RuleRange, scope: RuleScope): Promise<void> {
  if (scope.host && !(await lacksHostRule(db, range, scope.tool, scope.host))) return;
  await db.insert(rules).values({ id: crypto.randomUUID(), ...range, ...scope });
}

/** Throws if there is no room for another. */
async function lacksHostRule(db: Db, range: RuleRange, tool: string, host: string): Promise<boolean> {
  const { user_id, chat_id = null, project_id = null } = range;
  const stored = await db
    .select()
    .from(rules)
    .where(and(eq(rules.user_id, user_id), isNotNull(rules.host)));
  if (
    stored.some(
      (rule) =>
        rule.tool === tool &&
        rule.host === host &&
        rule.chat_id === chat_id &&
        rule.project_id === project_id,
    )
  )
    return false;
  if (stored.length < LIMITS.hostRules) return true;
  throw new Refused(
    400,
    "no_rule",
    `At most ${LIMITS.hostRules} hosts can be remembered. Revoke some in Settings.`,
  );
}

export type ListedRule = Omit<Rule, "workspace"> & { project: typeof projects.$inferSelect | null };

export function listRules(db: Db, userId: string): Promise<ListedRule[]> {
  const { id, tool, command_prefix, network, further_arguments, workdir, host } = rules;
  return db
    .select({
      id,
      tool,
      command_prefix,
      network,
      further_arguments,
      workdir,
      host,
      project: projects,
      session_id: rules.chat_id,
      session_title: sessions.title,
    })
    .from(rules)
    .leftJoin(sessions, eq(sessions.id, rules.chat_id))
    .leftJoin(projects, eq(projects.id, rules.project_id))
    .where(eq(rules.user_id, userId))
    .orderBy(rules.created_at, rules.host);
}

export async function deleteRule(db: Db, userId: string, id: string): Promise<void> {
  const deleted = await db.delete(rules).where(and(eq(rules.id, id), eq(rules.user_id, userId)));
  if (deleted.count === 0) throw notFound("rule");
}

import { eq, sql } from "drizzle-orm";
import type { Db } from "@/db/connection";
import { prepared } from "@/db/prepared";
import { logs, sessions } from "@/db/schema";
import { notFound } from "@/lib/protocol/errors";
import type { RuleScope } from "@/lib/protocol/events";
import type { InboxRow } from "./inbox";
import { REVISION } from "./instances/leases";
import { SESSION_ROW, type SessionRow } from "./sessions/sessions";

/** What people can change about a session while its task runs. */
export interface Situation {
  session: SessionRow;
  mail: InboxRow[];
  rules: RuleScope[];
  revision: string;
}

const situationOf = prepared((db) =>
  db
    .select({
      session: SESSION_ROW,
      mail: sql<InboxRow[]>`(select coalesce(json_agg(inbox), '[]') from inbox where root_id = logs.root_id)`,
      rules: sql<RuleScope[]>`
        (select coalesce(json_agg(rules), '[]') from rules where root_id is null or root_id = logs.root_id)`,
      revision: REVISION,
    })
    .from(sessions)
    .innerJoin(logs, eq(logs.root_id, sessions.id))
    .where(eq(sessions.id, sql.placeholder("id"))),
);

/** One statement, so that the revision is that of what was read. */
export async function readSituation(db: Db, id: string): Promise<Situation> {
  const [situation] = await situationOf(db).execute({ id });
  if (!situation) throw notFound("session");
  return situation;
}

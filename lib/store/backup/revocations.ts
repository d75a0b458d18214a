import type { TransactionSql } from "postgres";
import { OPERATOR_ID } from "@/lib/protocol/choices";

// A restore must give nobody back what was taken from them since the backup. The database that it replaces
// is the only witness: what that lacks for a person whom it knows was revoked, used up or deleted.

const WITNESSED = ["users", "tokens", "codes", "shares", "projects", "rules", "spending"];

/** What gives access after a restore. */
export interface Grants {
  tokens: number;
  invites: number;
  shares: number;
  links: number;
  people: number;
}

/** To be called before the tables are emptied. A database that is new knows nobody, not even the operator. */
export async function rememberRights(tx: TransactionSql, { isNew }: { isNew: boolean }): Promise<void> {
  for (const table of WITNESSED)
    await tx.unsafe(
      `create temporary table former_${table} on commit drop as select * from ${table} where ${!isNew}`,
    );
}

/** Returns how many grants of the backup stay revoked. It needs the table `former`, with the former logs. */
export async function keepRevoked(tx: TransactionSql): Promise<number> {
  const known = (user: string): string => `${user} in (select id from former_users)`;
  const revoked = [
    `delete from tokens where ${known("user_id")} and id not in (select id from former_tokens)`,
    `delete from codes where ${known("issued_by")} and id not in (select id from former_codes)`,
    `delete from shares where ${known("(select user_id from sessions where id = root_id)")}
       and id not in (select id from former_shares)`,
    // The rules of a deleted chat, or of the workspace that was made for it, went with it, and come back with it.
    `delete from rules where ${known("user_id")} and id not in (select id from former_rules)
       and (chat_id is null or chat_id in (select root_id from former))
       and (project_id is null or project_id in (select id from former_projects) or project_id in (select id from projects where path is not null))`,
    `update users set disabled = true where not disabled and id in (select id from former_users where disabled)`,
  ];
  let count = 0;
  for (const statement of revoked) count += (await tx.unsafe(statement)).count;

  await tx.unsafe(
    `update shares set access = 'view' where id in (select id from former_shares where access = 'view')`,
  );
  // A password may have been changed because it was known. Of two sets of limits, a member gets the later.
  await tx.unsafe(`
    update users set password_hash = coalesce(former.password_hash, users.password_hash),
      role = case when former.role = 'member' then 'member' else users.role end,
      folders = former.folders, network = former.network, monthly_budget = former.monthly_budget
    from former_users as former where former.id = users.id`);
  // A single sign-on identity may have been replaced, or moved to another account, for the same reason.
  await tx.unsafe(`
    update users set oidc_issuer = null, oidc_subject = null
    where (oidc_issuer, oidc_subject) in (select oidc_issuer, oidc_subject from former_users)`);
  await tx.unsafe(`
    update users set oidc_issuer = former.oidc_issuer, oidc_subject = former.oidc_subject
    from former_users as former where former.id = users.id and former.oidc_subject is not null`);
  await tx.unsafe(`
    insert into spending select * from former_spending where user_id in (select id from users)
    on conflict (month, user_id) do update
      set cost = greatest(spending.cost, excluded.cost), tokens = greatest(spending.tokens, excluded.tokens)`);
  return count;
}

/** The grants that the former database couldn't vouch for. */
export async function unwitnessedGrants(tx: TransactionSql): Promise<Grants> {
  const count = (table: string, where = "true"): string =>
    `(select count(*)::int from ${table} where ${where} and id not in (select id from former_${table}))`;
  const [grants] = await tx.unsafe<Grants[]>(`
    select ${count("tokens")} as tokens, ${count("codes", "expires_at > now()")} as invites,
      ${count("shares", "user_id is not null")} as shares, ${count("shares", "user_id is null")} as links,
      ${count("users", `not disabled and id <> '${OPERATOR_ID}'`)} as people`);
  return { tokens: 0, invites: 0, shares: 0, links: 0, people: 0, ...grants };
}

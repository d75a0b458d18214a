import type { Db } from "@/db/connection";
import { Refused } from "@/lib/protocol/errors";
import { readSpending } from "@/lib/store/people/spending";
import type { Person } from "@/lib/store/people/users";
import type { Services } from "../services";
import type { Configuration } from "../settings/configuration";

/** Refuses work that a person's budget doesn't allow in a chat. */
export async function requireBudget(
  { services }: { services: Services; configuration: Configuration },
  person: Person,
  _rootId: string,
): Promise<void> {
  const refusal = await budgetRefusal(services.db, person);
  if (refusal) throw refusal;
}

/** Why someone can start no task, if their budget is spent. */
export async function budgetRefusal(
  db: Db,
  { id, name, monthly_budget }: Person,
): Promise<Refused | undefined> {
  if (monthly_budget === null) return undefined;
  const cost = (await readSpending(db, id)).get(id)?.cost ?? 0;
  if (cost < monthly_budget) return undefined;
  const message = `${name}'s monthly budget of $${monthly_budget} is spent, so no new task starts. An admin can raise it, and it starts anew on the first of the month.`;
  return new Refused(402, "budget_spent", message);
}

import type { Db } from "@/db/connection";
import type { ModelChoice } from "@/lib/protocol/resources";
import { readSpending } from "@/lib/store/people/spending";
import type { Person } from "@/lib/store/people/users";
import type { Catalog } from "../settings/catalog";

export interface BudgetProblem {
  code: "budget_spent" | "model_unpriced";
  message: string;
}

/** Why a person's budget allows no request to a model. Someone without a budget costs no statement. */
export async function budgetProblem(
  db: Db,
  catalog: Catalog,
  { id, name, monthly_budget }: Person,
  choice: ModelChoice,
): Promise<BudgetProblem | undefined> {
  if (monthly_budget === null) return undefined;
  if (((await readSpending(db, id)).get(id)?.cost ?? 0) >= monthly_budget)
    return {
      code: "budget_spent",
      message: `${name}'s monthly budget of $${monthly_budget} is spent. An admin can raise it, and it starts anew on the first of the month.`,
    };
  // A provider may tell its prices when asked.
  if (catalog.isUnpriced(choice)) await catalog.learn(choice, { load: false });
  if (!catalog.isUnpriced(choice)) return undefined;
  return {
    code: "model_unpriced",
    message: `${choice.model_id} has no prices, so it can't be counted against ${name}'s budget. Ask an admin to enter them in Settings, or choose another model.`,
  };
}

import type { Db } from "@/db/connection";
import { Refused } from "@/lib/protocol/errors";
import { readSpending } from "@/lib/store/people/spending";
import type { Person } from "@/lib/store/people/users";
import { isInside, type Workspace } from "@/lib/tools/files/workspace";
import type { Sandbox } from "@/lib/tools/sandbox/sandbox";
import type { Confinement } from "@/lib/tools/tool";

/** What all of these people may do. Admins alone aren't confined. */
export function confinementOf(people: Person[]): Confinement | undefined {
  const members = people.filter(({ role }) => role !== "admin");
  if (!members[0]) return undefined;
  const grantedToAll = (folder: string): boolean =>
    members.every(({ folders }) => folders.some((granted) => isInside(folder, granted)));
  return {
    member: { id: members[0].id, name: members[0].name },
    folders: [...new Set(members.flatMap(({ folders }) => folders))].filter(grantedToAll),
    network: members.every(({ network }) => network),
  };
}

/** A granted folder may hold Weft's data folder, of which a member gets only the workspace that was made for the chat. */
export function confined(
  workspace: Workspace,
  { isMade }: { isMade: boolean },
  confinement: Confinement | undefined,
  sandbox: Sandbox,
): Workspace {
  if (!confinement) return workspace;
  const isWeftsOwn = workspace.secrets.some((secret) => isInside(workspace.root, secret));
  const folders = isMade ? [workspace.root] : isWeftsOwn ? [] : confinement.folders;
  return workspace.within({ folders, confine: sandbox.confineReader.bind(sandbox) });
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

import type { Person } from "@/lib/store/people/users";
import type { StoredWorkspace } from "@/lib/store/sessions/workspaces";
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
  source: StoredWorkspace["source"],
  confinement: Confinement | undefined,
  sandbox: Sandbox,
): Workspace {
  if (!confinement) return workspace;
  const { root, project, shownRoot } = workspace;
  if (root !== project.root) return confined(project, source, confinement, sandbox).copiedTo(root, shownRoot);
  const isWeftsOwn = workspace.secrets.some((secret) => isInside(root, secret));
  const folders = source === "made" ? [root] : isWeftsOwn ? [] : confinement.folders;
  return workspace.within({ folders, confine: sandbox.confineReader.bind(sandbox) });
}

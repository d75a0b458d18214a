import type { SessionInfo } from "@/lib/protocol/resources";
import { dateGroup } from "./format";

export const SHARED = "Shared with you";

export interface ChatGroup {
  heading: string;
  /** The project's folder, if the group is a project. */
  workspace?: string;
  chats: SessionInfo[];
}

/** Pinned chats, those of colleagues, each project with its chats, and then the rest by date. */
export function groupChats(sessions: SessionInfo[], now: Date): ChatGroup[] {
  const rank = ({ access, pinned, project }: SessionInfo): number =>
    access !== "own" ? 1 : pinned ? 0 : project ? 2 : 3;
  const isInProject = (session: SessionInfo): boolean => rank(session) === 2;
  const folders = [...new Set(sessions.filter(isInProject).flatMap(({ project }) => project ?? []))];
  const groups = new Map<string, ChatGroup>();
  for (const session of sessions.toSorted((a, b) => rank(a) - rank(b))) {
    const workspace = (isInProject(session) && session.project) || undefined;
    const key = workspace ?? ["Pinned", SHARED][rank(session)] ?? dateGroup(session.updated_at, now);
    const group = groups.get(key) ?? {
      heading: workspace ? projectName(workspace, folders) : key,
      workspace,
      chats: [],
    };
    group.chats.push(session);
    groups.set(key, group);
  }
  return [...groups.values()];
}

/** A folder's own name, with as many of its parents as tell it from the others. */
export function projectName(path: string, others: string[] = []): string {
  const parts = path.split("/");
  for (let count = 1; count < parts.length; count++) {
    const name = parts.slice(-count).join("/");
    if (name && !others.some((other) => other !== path && other.endsWith(`/${name}`))) return name;
  }
  return path;
}

export function hasRunningJob({ running_jobs, versions_with_jobs }: SessionInfo): boolean {
  return running_jobs > 0 || versions_with_jobs.length > 0;
}

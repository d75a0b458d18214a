import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import type { Need, Workplace } from "@/lib/tools/pipeline/reach-copy";
import type { Copies } from "../copies/copies";
import { confined } from "../people/limits";
import type { Services } from "../services";
import { openWorkspace, workspacePath } from "../storage/workspaces";
import type { Channel } from "./channel";
import type { TaskPeople } from "./task-people";

/** Opens a task's workspace once, so that no link can lead it elsewhere later. Only the chat's copy takes its place. */
export async function taskWorkplace(
  { services, copies }: { services: Services; copies: Copies },
  { session: { workspace: stored } }: Channel,
  people: TaskPeople,
): Promise<Workplace> {
  // A restore brings back chats without their folders. If this fails, the tools will say why.
  const folder = workspacePath(services.config, stored);
  if (stored.source === "made" && !existsSync(folder))
    await mkdir(folder, { recursive: true }).catch(() => {});
  let opened = await openWorkspace(services, stored);
  const current: Workplace["current"] = () =>
    confined(opened, stored.source, people.confinement, services.sandbox);
  // No copy is dropped while its chat is busy, so what was reached once stays so.
  let reached: Need | undefined;
  const news: string[] = [];
  return {
    current,
    async reach(need, signal): Promise<void> {
      if (stored.source !== "copy" || reached === "write" || reached === need) return;
      const workspace = current();
      workspace.requireGranted();
      const copy = await copies.reach(stored, need, { workspace, signal, isForCall: true });
      if (copy.news) news.push(copy.news);
      if (!copy.root) return;
      opened = opened.project.copiedTo(copy.root, opened.shownRoot);
      reached = need;
    },
    takeNews: () => news.splice(0),
  };
}

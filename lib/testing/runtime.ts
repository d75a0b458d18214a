import { join } from "node:path";
import { onTestFinished } from "vitest";
import { OWNER_ID } from "@/lib/protocol/choices";
import { boot } from "@/lib/server/boot";
import { loadConfig } from "@/lib/server/config/config";
import { freshInstallation } from "./databases";
import { scratchFolder } from "./machine";
import { startProvider } from "./mock-provider";

/** The server's runtime in this process, without Next.js, until the test ends. */
export async function bootWithProvider() {
  const provider = await startProvider();
  const variables = { ...(await freshInstallation()), OPENAI_BASE_URL: provider.url, WEFT_MODEL: "m" };
  const weft = await boot(loadConfig(variables, join(scratchFolder(), ".env")));
  onTestFinished(() => weft.close().then(provider.close));
  return { weft, provider };
}

/** What the routes do for the owner, by a chat's id. */
export function asOwner(weft) {
  const person = { id: OWNER_ID, name: "Owner", role: "admin", monthly_budget: null };
  const visit = (id) => weft.access.admit(person, id, "chat_owner");
  const place = async (id) => ({ id, workspace: await weft.access.workspaceOf(await visit(id)) });
  return {
    create: async (wanted) => (await weft.chats.create(person, wanted)).session,
    read: (id) => weft.chats.read(id, "own"),
    update: (id, changes) => weft.chats.update(id, changes),
    submit: async (id, task) => weft.tasks.submit(await visit(id), (await place(id)).workspace, task),
    answer: async (id, toolCallId, answer) => weft.approvals.answer(await visit(id), toolCallId, answer),
    stop: async (id) => weft.tasks.stop(await visit(id)),
    compact: async (id) => weft.tasks.compact(await visit(id)),
    takeBack: async (id, promptId) => weft.tasks.takeBack(await visit(id), promptId),
    undo: async (id, undo) => weft.changes.undo(await place(id), undo),
    redo: async (id, redo) => weft.changes.redo(await place(id), redo),
  };
}

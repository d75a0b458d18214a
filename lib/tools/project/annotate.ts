import { isType, type OmniMessage, type PromptPayload } from "@/lib/protocol/messages";
import type { Workspace } from "../files/workspace";
import { branchOf } from "../sandbox/repository";
import { findSkills, loadSkill } from "./skills";

const isPart = (message: OmniMessage): message is OmniMessage<PromptPayload> =>
  isType(message, "text") || isType(message, "attachment");

/** Stores on each prompt's first part what the model should know with it, so that its requests can be rebuilt. */
export async function annotatePrompts(
  messages: OmniMessage[],
  workspace: Workspace,
  dataFolder: string,
): Promise<OmniMessage[]> {
  if (messages.length === 0) return messages;
  // Swedish writes a local date as ISO 8601 does.
  const date = new Date().toLocaleDateString("sv-SE");
  const branch = await branchOf(workspace).catch(() => undefined);
  const sent = { date, ...(branch && { branch }) };
  const parts = messages.filter(isPart);
  return Promise.all(
    parts.map(async (message) => {
      const own = parts.filter(({ payload }) => payload.task_id === message.payload.task_id);
      if (message !== own[0]) return message;
      const text = own.find((part) => isType(part, "text"))?.payload.text ?? "";
      const skill = await invokedSkill(text, workspace, dataFolder).catch(() => undefined);
      return { ...message, payload: { ...message.payload, sent, ...(skill && { skill }) } };
    }),
  );
}

async function invokedSkill(
  text: string,
  workspace: Workspace,
  dataFolder: string,
): Promise<PromptPayload["skill"]> {
  const name = /^\s*\/(\S{1,64})(\s|$)/.exec(text)?.[1];
  if (!name) return undefined;
  const skill = (await findSkills(dataFolder, workspace)).find((one) => one.name === name && !one.problem);
  return skill && { name, text: await loadSkill(skill, workspace) };
}

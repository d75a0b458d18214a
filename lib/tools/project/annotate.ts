import { isType, type OmniMessage, type PromptPayload } from "@/lib/protocol/messages";
import type { Workspace } from "../files/workspace";
import { branchOf } from "../sandbox/repository";
import { mentionedFiles } from "./mentions";
import type { Library } from "./shelves";
import { findSkills, loadSkill, skillNamed } from "./skills";

const isPart = (message: OmniMessage): message is OmniMessage<PromptPayload> =>
  isType(message, "text") || isType(message, "attachment");

interface Circumstances {
  workspace: Workspace;
  library: Library;
  /** What holds now, by topic. */
  notes: Record<string, string>;
  signal: AbortSignal;
}

/** Stores on each prompt's first part what the model should know with it, so that its requests can be rebuilt. */
export async function annotatePrompts(
  messages: OmniMessage[],
  { workspace, library, notes, signal }: Circumstances,
): Promise<OmniMessage[]> {
  // Swedish writes a local date as ISO 8601 does.
  const date = new Date().toLocaleDateString("sv-SE");
  const branch = await branchOf(workspace).catch(() => undefined);
  const sent = { date, ...(branch && { branch }), notes };
  const parts = messages.filter(isPart);
  return Promise.all(
    parts.map(async (message) => {
      const own = parts.filter(({ payload }) => payload.task_id === message.payload.task_id);
      if (message !== own[0]) return message;
      const texts = own.flatMap((part) => (isType(part, "text") ? part.payload.text : []));
      const skill = await invokedSkill(texts[0] ?? "", workspace, library).catch(() => undefined);
      const mentioned = await mentionedFiles([...texts, skill?.text].join("\n"), workspace, signal);
      return {
        ...message,
        payload: { ...message.payload, sent, ...(skill && { skill }), ...(mentioned && { mentioned }) },
      };
    }),
  );
}

async function invokedSkill(
  text: string,
  workspace: Workspace,
  library: Library,
): Promise<PromptPayload["skill"]> {
  const [invocation, name] = /^\s*\/(\S{1,200})(\s|$)/.exec(text) ?? [];
  const skill = name && skillNamed(await findSkills(library, workspace), name);
  if (!invocation || !skill || skill.info.problem) return undefined;
  return { name, text: await loadSkill(skill, { typed: text.slice(invocation.length).trim() }) };
}

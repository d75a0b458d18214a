import type { RuleRow } from "@/lib/store/configuration/snapshot";

interface Place {
  chat_id: string;
  workspace: { project_id: string };
}

/** The rules that hold in a chat, for work that this person started. */
export function rulesInChat(rules: RuleRow[], { chat_id, workspace }: Place, starterId: string): RuleRow[] {
  return rules.filter((rule) =>
    rule.chat_id
      ? rule.chat_id === chat_id
      : rule.user_id === starterId && [null, workspace.project_id].includes(rule.project_id),
  );
}

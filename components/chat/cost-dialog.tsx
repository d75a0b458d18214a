import { type ReactNode, useState } from "react";
import { CostField, NOT_AN_AMOUNT, parseCostLimit } from "../tools/cost-field";
import { FormDialog } from "../ui/dialog";
import { useChat, useChatState } from "./chat-context";

export function CostDialog(): ReactNode {
  const chat = useChat();
  const [typed, setTyped] = useState(String(useChatState(({ session }) => session?.max_cost) ?? ""));
  async function save(): Promise<void> {
    const max_cost = parseCostLimit(typed);
    if (max_cost === undefined) throw new Error(NOT_AN_AMOUNT);
    await chat.update({ max_cost });
  }
  return (
    <FormDialog
      title="Limit the cost"
      action="Save"
      onSubmit={save}
      onClose={() => chat.store.setState({ isLimitingCost: false })}
    >
      <CostField label="Most that one task may cost" typed={typed} onChange={setTyped} />
    </FormDialog>
  );
}

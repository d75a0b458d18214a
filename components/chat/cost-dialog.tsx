import { type ReactNode, useState } from "react";
import { CostField, NOT_AN_AMOUNT, parseCostLimit } from "../tools/cost-field";
import { FormDialog } from "../ui/dialog";

interface CostDialogProps {
  maxCost: number | null;
  onSave(maxCost: number | null): unknown;
  onClose(): void;
}

export function CostDialog({ maxCost, onSave, onClose }: CostDialogProps): ReactNode {
  const [typed, setTyped] = useState(String(maxCost ?? ""));
  async function save(): Promise<void> {
    const limit = parseCostLimit(typed);
    if (limit === undefined) throw new Error(NOT_AN_AMOUNT);
    await onSave(limit);
  }
  return (
    <FormDialog title="Limit the cost" action="Save" onSubmit={save} onClose={onClose}>
      <CostField label="Most that one task may cost" typed={typed} onChange={setTyped} />
    </FormDialog>
  );
}

import type { ReactNode } from "react";
import { parsePrice } from "@/lib/view/numbers";
import { Field, Input } from "../ui/fields";

/** Null for a blank field, which is no limit, and `undefined` for what isn't an amount. */
export function parseCostLimit(typed: string): number | null | undefined {
  return typed.trim() ? parsePrice(typed) || undefined : null;
}

export const NOT_AN_AMOUNT = "Give an amount above 0, such as 0.50, or nothing for no limit.";

interface CostFieldProps {
  label: string;
  typed: string;
  problem?: string;
  onChange(typed: string): void;
  onDone?(): void;
}

export function CostField({ label, typed, problem, onChange, onDone }: CostFieldProps): ReactNode {
  return (
    <Field
      label={label}
      problem={problem}
      hint="US dollars, with subagents and compactions. A task that reaches it pauses."
    >
      {(control) => (
        <Input
          {...control}
          inputMode="decimal"
          placeholder="No limit"
          value={typed}
          onChange={({ target }) => onChange(target.value)}
          onBlur={onDone}
          onKeyDown={({ key }) => key === "Enter" && onDone?.()}
        />
      )}
    </Field>
  );
}

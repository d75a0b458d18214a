import { ChevronDown, Shield, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import { useApp } from "@/lib/client/app-store";
import { DEMO_PROVIDER } from "@/lib/protocol/choices";
import type { Effort } from "@/lib/protocol/messages";
import type { ApprovalMode, ModelChoice } from "@/lib/protocol/resources";
import { Button } from "../ui/button";
import { type Choice, Menu, MenuChoices, MenuSeparator } from "../ui/menu";

export const MODES: Choice<ApprovalMode>[] = [
  { value: "always-ask", label: "Always ask", hint: "Calls wait for you, unless a rule allows them" },
  { value: "ask-writes", label: "Ask before changes", hint: "Reading, searching and subagents run" },
  { value: "auto", label: "Auto", hint: "Ask only when it can't be undone" },
  { value: "allow-all", label: "Allow all", hint: "Everything runs unasked" },
  { value: "deny-all", label: "Refuse all", hint: "No tool runs" },
];

const EFFORTS: Choice<Effort | "default">[] = [
  { value: "default", label: "Model's default" },
  { value: "none", label: "Off" },
  { value: "low", label: "Low" },
  { value: "medium", label: "Medium" },
  { value: "high", label: "High" },
];

type ModelSettings = ModelChoice & { effort: Effort | null };

export function modelLabel({ provider, model_id }: ModelChoice): string {
  return provider === DEMO_PROVIDER ? "Scripted demo" : model_id;
}

export function ModelPicker({
  value,
  onChange,
}: {
  value: ModelSettings;
  onChange(changes: Partial<ModelSettings>): void;
}): ReactNode {
  const providers = useApp((app) => app.setup?.providers) ?? [];
  const effortsOf = ({ provider, model_id }: ModelChoice): Effort[] | undefined =>
    providers.find(({ name }) => name === provider)?.resolved_models.find(({ id }) => id === model_id)
      ?.efforts;
  const efforts = EFFORTS.filter(
    (choice) => choice.value === "default" || (effortsOf(value)?.includes(choice.value) ?? true),
  );
  function chooseModel(choice: ModelChoice): void {
    const losesEffort = value.effort && effortsOf(choice)?.includes(value.effort) === false;
    onChange(losesEffort ? { ...choice, effort: null } : choice);
  }
  const label =
    modelLabel(value) + (value.effort ? ` · ${value.effort === "none" ? "no thinking" : value.effort}` : "");
  const trigger = (
    <Button variant="quiet" aria-label={`Model: ${label}`} className="min-w-0 shrink! px-2!">
      <span className="truncate">{label}</span> <ChevronDown size={14} className="shrink-0" />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      {providers
        .filter(({ models }) => models.length > 0)
        .map(({ name, models }) => (
          <MenuChoices
            key={name}
            heading={name === DEMO_PROVIDER ? "Built in" : name}
            value={name === value.provider ? value.model_id : undefined}
            choices={models.map(({ id }) => ({
              value: id,
              label: modelLabel({ provider: name, model_id: id }),
            }))}
            onChange={(model_id) => chooseModel({ provider: name, model_id })}
          />
        ))}
      {(efforts.length > 1 || value.effort) && (
        <>
          <MenuSeparator />
          <MenuChoices
            heading="Thinking effort"
            value={value.effort ?? "default"}
            choices={efforts}
            onChange={(effort) => onChange({ effort: effort === "default" ? null : effort })}
          />
        </>
      )}
    </Menu>
  );
}

export function ModePicker({
  value,
  onChange,
}: {
  value: ApprovalMode;
  onChange(mode: ApprovalMode): void;
}): ReactNode {
  const label = MODES.find((mode) => mode.value === value)?.label;
  const trigger = (
    <Button variant="quiet" aria-label={`Approval mode: ${label}`} className="px-2!">
      {value === "allow-all" ? <ShieldOff size={15} className="text-warn" /> : <Shield size={15} />}
      <span className="max-sm:hidden">{label}</span>
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices heading="Approval mode" value={value} choices={MODES} onChange={onChange} />
    </Menu>
  );
}

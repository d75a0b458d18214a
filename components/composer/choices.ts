import { Cpu, DollarSign, Shield } from "lucide-react";
import { DEMO_PROVIDER } from "@/lib/protocol/choices";
import type { Effort } from "@/lib/protocol/messages";
import type { ApprovalMode, ModelChoice, ProviderInfo } from "@/lib/protocol/resources";
import type { PageAction } from "../shell/page-actions";
import type { MenuItem, MenuSection } from "../ui/menu-items";

export type ChatSettings = ModelChoice & { effort: Effort | null; approval_mode: ApprovalMode };
export type ChangeSettings = (changes: Partial<ChatSettings>) => unknown;

export const MODES: { value: ApprovalMode; label: string; hint: string }[] = [
  { value: "plan", label: "Plan first", hint: "Only reading, until you accept a plan" },
  { value: "always-ask", label: "Always ask", hint: "Calls wait for you, unless a rule allows them" },
  { value: "ask-writes", label: "Ask before changes", hint: "Reading, searching and subagents run" },
  { value: "auto", label: "Auto", hint: "Ask only when it can't be undone" },
  { value: "allow-all", label: "Allow all", hint: "Everything runs unasked" },
  { value: "deny-all", label: "Refuse all", hint: "No tool runs" },
];

const EFFORTS: [Effort | null, string][] = [
  [null, "Model's default"],
  ["none", "Off"],
  ["low", "Low"],
  ["medium", "Medium"],
  ["high", "High"],
];

export function modelLabel({ provider, model_id }: ModelChoice): string {
  return provider === DEMO_PROVIDER ? "Scripted demo" : model_id;
}

function effortsOf(providers: ProviderInfo[], { provider, model_id }: ModelChoice): Effort[] | undefined {
  return providers.find(({ name }) => name === provider)?.resolved_models.find(({ id }) => id === model_id)
    ?.efforts;
}

/** A section for each provider. */
export function modelSections(
  providers: ProviderInfo[],
  now: ChatSettings,
  change: ChangeSettings,
): MenuSection[] {
  const itemOf = (choice: ModelChoice): MenuItem => ({
    label: modelLabel(choice),
    isChosen: choice.provider === now.provider && choice.model_id === now.model_id,
    run() {
      const losesEffort = now.effort && effortsOf(providers, choice)?.includes(now.effort) === false;
      return change(losesEffort ? { ...choice, effort: null } : choice);
    },
  });
  return providers
    .filter(({ models }) => models.length > 0)
    .map(({ name, models }) => ({
      heading: name === DEMO_PROVIDER ? "Built in" : name,
      items: models.map(({ id }) => itemOf({ provider: name, model_id: id })),
    }));
}

/** None, if the model has no efforts to choose from. */
export function effortSections(
  providers: ProviderInfo[],
  now: ChatSettings,
  change: ChangeSettings,
): MenuSection[] {
  const items = EFFORTS.filter(
    ([effort]) => !effort || (effortsOf(providers, now)?.includes(effort) ?? true),
  ).map(([effort, label]) => ({ label, isChosen: effort === now.effort, run: () => change({ effort }) }));
  return items.length > 1 || now.effort ? [{ heading: "Thinking effort", items }] : [];
}

export function modeItems(now: ChatSettings, change: ChangeSettings): (MenuItem & { value: ApprovalMode })[] {
  return MODES.map((mode) => ({
    ...mode,
    isChosen: mode.value === now.approval_mode,
    run: () => change({ approval_mode: mode.value }),
  }));
}

/** `/model` and `/mode`, as one action for each choice. */
export function settingActions(
  providers: ProviderInfo[],
  now: ChatSettings,
  change: ChangeSettings,
): PageAction[] {
  const models = modelSections(providers, now, change).flatMap(({ heading, items }) =>
    items.map(
      (item): PageAction => ({
        ...item,
        command: "model",
        argument: item.label,
        label: `Model: ${item.label}`,
        hint: heading,
        icon: Cpu,
      }),
    ),
  );
  const modes = modeItems(now, change).map(
    (item): PageAction => ({
      ...item,
      command: "mode",
      argument: item.value,
      label: `Mode: ${item.label}`,
      icon: Shield,
    }),
  );
  return [...models, ...modes];
}

/** `/limit` opens the dialog, and `/limit 5` needs none. */
export function limitAction(
  now: number | null,
  openDialog: () => void,
  save: (max_cost: number | null) => unknown,
): PageAction {
  return {
    command: "limit",
    isInMenu: true,
    label: "Limit the cost of a task",
    hint: now ? `$${now}` : undefined,
    icon: DollarSign,
    run: openDialog,
    runWith: async (words) => save((await import("./commands")).costLimitIn(words)),
  };
}

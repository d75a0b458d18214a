import { type ReactNode, useEffect, useEffectEvent } from "react";
import { api } from "@/lib/client/api";
import { type AppState, useApp } from "@/lib/client/app-store";
import { CostField, NOT_AN_AMOUNT, parseCostLimit } from "../tools/cost-field";
import { useAction } from "../ui/use-action";
import { useKeptText } from "../ui/use-kept-text";

/** The limit is saved when its field or its page is left. What isn't an amount stays in the field, and says so. */
export function DefaultCost({ setup }: { setup: NonNullable<AppState["setup"]> }): ReactNode {
  const [typed, setTyped] = useKeptText("default-cost");
  const { run, error } = useAction();
  async function save(): Promise<void> {
    if (typed === undefined) return;
    const max_cost = parseCostLimit(typed);
    if (max_cost === undefined) throw new Error(NOT_AN_AMOUNT);
    const info = await api("PATCH", "/api/settings", { body: { max_cost } });
    useApp.setState({ setup: { ...setup, max_cost_warning: undefined, ...info } });
    setTyped(undefined);
  }
  const saveOnLeaving = useEffectEvent(() => void save().catch(() => {}));
  useEffect(() => () => saveOnLeaving(), []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: only what an earlier visit left is checked at once
  useEffect(() => void run(save), []);
  return (
    <CostField
      label="Cost limit for a task, in new chats"
      typed={typed ?? String(setup.settings.max_cost ?? "")}
      problem={error ?? setup.max_cost_warning}
      onChange={setTyped}
      onDone={() => void run(save)}
    />
  );
}

import type { ReactNode } from "react";
import { useApp } from "@/lib/client/app-store";
import { modelLabel } from "../composer/choices";

/** Before a provider is left with only these models: warns if new chats would then go to another one. */
export function DefaultMovesNote({ provider, keptIds }: { provider: string; keptIds: string[] }): ReactNode {
  const setup = useApp((app) => app.setup);
  const now = setup?.effective_model;
  if (!setup || now?.provider !== provider || keptIds.includes(now.model_id)) return null;
  // The server falls back to the first model of the first provider.
  const [next] = setup.providers.flatMap(({ name, models }) =>
    (name === provider ? keptIds : models.map(({ id }) => id)).map((model_id) => ({
      provider: name,
      model_id,
    })),
  );
  return (
    <p role="note" className="text-sm text-warn wrap-anywhere">
      {now.model_id} is the default model. Without it, new chats go to{" "}
      {next && `${modelLabel(next)} (${next.provider})`} until you choose another under Defaults.
    </p>
  );
}

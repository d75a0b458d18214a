import { type ReactNode, useState } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import type { AppState } from "@/lib/client/app-store";
import { MODES, modelLabel } from "../composer/pickers";
import { Button } from "../ui/button";
import { Field, Select, Textarea } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { Section } from "./section";

export function DefaultsSection({ setup }: { setup: NonNullable<AppState["setup"]> }): ReactNode {
  const { providers, effective_model, settings, default_system_prompt } = setup;
  const saved = settings.system_prompt ?? default_system_prompt;
  const [prompt, setPrompt] = useState(saved);
  const { run, busy, error } = useAction();
  const choices = providers.flatMap(({ name, models }) =>
    models.map(({ id }) => ({ provider: name, model_id: id })),
  );
  const current = choices.findIndex(
    ({ provider, model_id }) =>
      provider === effective_model.provider && model_id === effective_model.model_id,
  );

  function savePrompt(text: string): void {
    setPrompt(text);
    void run(() =>
      api("PATCH", "/api/settings", { system_prompt: text === default_system_prompt ? null : text }),
    );
  }

  return (
    <Section title="Defaults">
      <Field label="Default model">
        {(control) => (
          <Select
            {...control}
            value={current}
            onChange={({ target }) =>
              attempt(api("PATCH", "/api/settings", { default_model: choices[Number(target.value)] }))
            }
          >
            {choices.map((choice, index) => (
              <option key={JSON.stringify(choice)} value={index}>
                {modelLabel(choice)} ({choice.provider})
              </option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Default approval mode">
        {(control) => (
          <Select
            {...control}
            value={settings.default_approval_mode}
            onChange={({ target }) =>
              attempt(api("PATCH", "/api/settings", { default_approval_mode: target.value }))
            }
          >
            {MODES.map(({ value, label, hint }) => (
              <option key={value} value={value}>
                {label}: {hint}
              </option>
            ))}
          </Select>
        )}
      </Field>
      <Field
        label="System prompt"
        hint="A change holds from each chat's next task. Weft adds the workspace's path and its AGENTS.md."
      >
        {(control) => (
          <Textarea
            {...control}
            rows={8}
            value={prompt}
            onChange={(event) => setPrompt(event.target.value)}
          />
        )}
      </Field>
      <div className="flex gap-2">
        <Button disabled={busy || prompt === saved} onClick={() => savePrompt(prompt)}>
          Save the prompt
        </Button>
        <Button
          variant="quiet"
          disabled={busy || prompt === default_system_prompt}
          onClick={() => savePrompt(default_system_prompt)}
        >
          Restore the default
        </Button>
      </div>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}

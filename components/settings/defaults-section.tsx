import type { ReactNode } from "react";
import { attempt } from "@/lib/client/actions";
import { api } from "@/lib/client/api";
import { type AppState, useApp } from "@/lib/client/app-store";
import type { ModelChoice } from "@/lib/protocol/resources";
import { MODES, modelLabel } from "../composer/choices";
import { Button } from "../ui/button";
import { confirm, confirmDiscard } from "../ui/confirm";
import { Field, Select, Textarea } from "../ui/fields";
import { ErrorText } from "../ui/states";
import { useAction } from "../ui/use-action";
import { useKeptText } from "../ui/use-kept-text";
import { DefaultCost } from "./default-cost";
import { DefaultGoneNote, isSameModel } from "./default-gone-note";
import { Section } from "./section";

export function DefaultsSection({ setup }: { setup: NonNullable<AppState["setup"]> }): ReactNode {
  const { providers, effective_model, settings, default_system_prompt } = setup;
  const saved = settings.system_prompt ?? default_system_prompt;
  const [prompt = saved, setPrompt] = useKeptText("system-prompt");
  const { run, busy, error } = useAction();
  const choices = providers.flatMap(({ name, models }) =>
    models.map(({ id }) => ({ provider: name, model_id: id })),
  );
  const current = choices.findIndex((choice) => isSameModel(choice, effective_model));
  const chooseDefault = (default_model: ModelChoice | null | undefined): Promise<void> =>
    attempt(api("PATCH", "/api/settings", { body: { default_model } }));

  function savePrompt(text: string): void {
    const system_prompt = text === default_system_prompt ? null : text;
    void run(async () => {
      const info = await api("PATCH", "/api/settings", { body: { system_prompt } });
      useApp.setState({ setup: { ...setup, ...info } });
      setPrompt(undefined);
    });
  }

  async function restoreDefault(): Promise<void> {
    const question = { title: "Restore the default prompt?", text: "Your own is lost.", action: "Restore" };
    if (await confirm(question)) savePrompt(default_system_prompt);
  }

  return (
    <Section title="Defaults">
      <Field label="Default model">
        {(control) => (
          <Select
            {...control}
            value={current}
            onChange={({ target }) => chooseDefault(choices[Number(target.value)])}
          >
            {choices.map((choice, index) => (
              <option key={JSON.stringify(choice)} value={index}>
                {modelLabel(choice)} ({choice.provider})
              </option>
            ))}
          </Select>
        )}
      </Field>
      <DefaultGoneNote setup={setup}>
        <Button onClick={() => chooseDefault(null)}>Keep it so</Button>
      </DefaultGoneNote>
      <Field label="Default approval mode">
        {(control) => (
          <Select
            {...control}
            value={settings.default_approval_mode}
            onChange={({ target }) =>
              attempt(
                api("PATCH", "/api/settings", {
                  body: { default_approval_mode: MODES[target.selectedIndex]?.value },
                }),
              )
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
      <DefaultCost setup={setup} />
      <Field
        label="System prompt"
        hint="A change holds from each chat's next task. Weft adds the workspace's path, its AGENTS.md and the skills."
      >
        {(control) => (
          <Textarea
            {...control}
            rows={8}
            maxLength={100_000}
            value={prompt}
            onChange={(event) => setPrompt(event.target.value)}
          />
        )}
      </Field>
      {prompt !== saved && (
        <p role="status" className="text-sm text-warn">
          Not saved yet. This browser keeps your changes until you save or discard them.
        </p>
      )}
      <div className="flex flex-wrap gap-2">
        <Button disabled={busy || prompt === saved} onClick={() => savePrompt(prompt)}>
          Save the prompt
        </Button>
        {prompt !== saved && (
          <Button variant="quiet" onClick={async () => (await confirmDiscard()) && setPrompt(undefined)}>
            Discard changes
          </Button>
        )}
        <Button variant="quiet" disabled={busy || prompt === default_system_prompt} onClick={restoreDefault}>
          Restore the default
        </Button>
      </div>
      <ErrorText>{error}</ErrorText>
    </Section>
  );
}

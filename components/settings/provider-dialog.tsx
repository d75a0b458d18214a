import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api, url } from "@/lib/client/api";
import { APIS, type ModelInfo, type PresetInfo, type ProviderInfo } from "@/lib/protocol/resources";
import { formatDuration } from "@/lib/view/format";
import { Button } from "../ui/button";
import { FormDialog } from "../ui/dialog";
import { Field, Input, Select } from "../ui/fields";
import { ErrorText, Spinner } from "../ui/states";
import { useAction } from "../ui/use-action";
import { type ModelDraft, ModelList, modelDraftOf, modelOf } from "./model-list";

interface ProviderDialogProps {
  /** The one to change; without it, a new one is added. */
  provider?: ProviderInfo;
  presets: PresetInfo[];
  onClose(): void;
}

type Address = Pick<ProviderInfo, "name" | "api" | "base_url" | "preset">;

function addressOf(preset: PresetInfo | undefined): Address {
  return {
    name: preset?.label ?? "",
    api: preset?.api ?? "openai-chat",
    base_url: preset?.base_url ?? "",
    preset: preset?.id ?? null,
  };
}

export function ProviderDialog({ provider, presets, onClose }: ProviderDialogProps): ReactNode {
  const [address, setAddress] = useState<Address>(provider ?? addressOf(presets[0]));
  const [key, setKey] = useState("");
  const [models, setModels] = useState<ModelDraft[]>(provider?.models.map(modelDraftOf) ?? []);
  const [typedModel, setTypedModel] = useState("");
  const [offered, setOffered] = useState<ModelInfo[]>();
  const [worked, setWorked] = useState<string>();
  const probing = useAction();
  const change = (changes: Partial<Address>): void => setAddress({ ...address, ...changes });

  const { name, api: format, base_url, preset } = address;
  const connection = { api: format, base_url, preset, api_key: key || (provider ? undefined : "") };
  const probe = { ...connection, name: name.trim() || undefined };
  const needsKey = presets.find(({ id }) => id === preset)?.needs_key ?? false;

  /** A model that is typed but not added yet counts too. */
  function chosenModels(): ModelInfo[] {
    const id = typedModel.trim();
    const all = [
      ...models.map(modelOf),
      ...(id && models.length === 0 ? [offered?.find((model) => model.id === id) ?? { id }] : []),
    ];
    if (all.length === 0) throw new Error("Add a model first: list them, or type its id.");
    return all;
  }

  async function listModels(): Promise<void> {
    setWorked(undefined);
    const listed = await api<{ base_url: string; models: ModelInfo[] }>("POST", "/api/probes/models", probe);
    setOffered(listed.models);
    setAddress((now) => (now.base_url === base_url ? { ...now, base_url: listed.base_url } : now));
  }

  async function test(): Promise<void> {
    setWorked(undefined);
    const model_id = chosenModels()[0]?.id;
    const { duration_ms } = await api<{ duration_ms: number }>("POST", "/api/probes/reply", {
      ...probe,
      model_id,
    });
    setWorked(`${model_id} answered in ${formatDuration(duration_ms)}.`);
  }

  async function save(): Promise<void> {
    const body = { ...connection, models: chosenModels() };
    await (provider
      ? api("PATCH", url`/api/providers/${name}`, body)
      : api("POST", "/api/providers", { name, ...body }));
  }

  function choosePreset(id: string): void {
    setAddress(addressOf(presets.find((other) => other.id === id)));
    // A key pasted for one provider must not travel to the next.
    setKey("");
    setOffered(undefined);
    setModels([]);
  }

  return (
    <FormDialog
      title={provider ? `Edit ${name}` : "Add a provider"}
      action="Save"
      onSubmit={save}
      onClose={onClose}
    >
      {!provider && (
        <div className="grid gap-4 sm:grid-cols-2">
          <Field label="Preset">
            {(control) => (
              <Select
                {...control}
                value={preset ?? ""}
                onChange={(event) => choosePreset(event.target.value)}
              >
                {presets.map(({ id, label }) => (
                  <option key={id} value={id}>
                    {label}
                  </option>
                ))}
                <option value="">Another server</option>
              </Select>
            )}
          </Field>
          <Field label="Name">
            {(control) => (
              <Input
                {...control}
                required
                value={name}
                onChange={(event) => change({ name: event.target.value })}
              />
            )}
          </Field>
        </div>
      )}
      <div className="grid gap-4 sm:grid-cols-[1fr_11rem]">
        <Field label="Base URL">
          {(control) => (
            <Input
              {...control}
              required
              inputMode="url"
              value={base_url}
              onChange={(event) => change({ base_url: event.target.value })}
            />
          )}
        </Field>
        <Field label="Format">
          {(control) => (
            <Select
              {...control}
              value={format}
              onChange={(event) => change({ api: APIS[event.target.selectedIndex] })}
            >
              {APIS.map((option) => (
                <option key={option}>{option}</option>
              ))}
            </Select>
          )}
        </Field>
      </div>
      <Field
        label="API key"
        hint={
          provider?.has_key
            ? "Leave it empty to keep the stored key."
            : needsKey
              ? undefined
              : "Local servers usually need none."
        }
      >
        {(control) => (
          <Input
            {...control}
            type="password"
            autoComplete="new-password"
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
        )}
      </Field>
      <div className="flex flex-wrap items-center gap-2 text-sm">
        <Button disabled={probing.busy} onClick={() => probing.run(listModels)}>
          List models
        </Button>
        <Button disabled={probing.busy} onClick={() => probing.run(test)}>
          Test the connection
        </Button>
        <span role="status" className="flex items-center gap-1.5 text-accent">
          {probing.busy && <Spinner />}
          {worked && <Check size={15} />} {worked}
        </span>
      </div>
      <ErrorText>{probing.error}</ErrorText>
      <ModelList
        models={models}
        offered={offered}
        typed={typedModel}
        onTyped={setTypedModel}
        onChange={setModels}
      />
    </FormDialog>
  );
}

import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { ModelInfo } from "@/lib/protocol/resources";
import { parsePrice, parseTokenCount } from "@/lib/view/numbers";
import { Row } from "../files/row";
import { Button, IconButton } from "../ui/button";
import { Field, Input } from "../ui/fields";

const FIELDS = {
  context_window: "Context window",
  input: "Input price",
  output: "Output price",
  cache_read: "Cache read price",
  cache_write: "Cache write price",
};
type FieldName = keyof typeof FIELDS;
const FIELD_NAMES: FieldName[] = ["context_window", "input", "output", "cache_read", "cache_write"];

/** A model with its numbers as they are typed. */
export interface ModelDraft {
  model: ModelInfo;
  typed: Partial<Record<FieldName, string>>;
}

export function modelDraftOf(model: ModelInfo): ModelDraft {
  const numbers = { context_window: model.context_window, ...model.prices };
  return { model, typed: Object.fromEntries(FIELD_NAMES.map((name) => [name, String(numbers[name] ?? "")])) };
}

/** Throws a sentence that names the field, if one isn't a number. */
export function modelOf({ model, typed }: ModelDraft): ModelInfo {
  const [context_window, input, output, cache_read, cache_write] = FIELD_NAMES.map((name) => {
    const text = typed[name]?.trim();
    const value = text ? (name === "context_window" ? parseTokenCount : parsePrice)(text) : undefined;
    if (!text || value !== undefined) return value;
    throw new Error(
      `${FIELDS[name]} of ${model.id}: write “${text}” as a plain number, such as ${name === "context_window" ? "128000" : "1.25"}.`,
    );
  });
  const hasPrices = input !== undefined && output !== undefined;
  if (!hasPrices && (input ?? output ?? cache_read ?? cache_write) !== undefined)
    throw new Error(`${model.id} needs both an input and an output price, or none.`);
  return {
    ...model,
    context_window,
    prices: hasPrices ? { input, output, cache_read, cache_write } : undefined,
  };
}

interface ModelListProps {
  models: ModelDraft[];
  /** What the provider listed, once it was asked. */
  offered: ModelInfo[] | undefined;
  typed: string;
  onTyped(text: string): void;
  onChange(models: ModelDraft[]): void;
}

export function ModelList({ models, offered, typed, onTyped, onChange }: ModelListProps): ReactNode {
  const isChosen = (id: string): boolean => models.some(({ model }) => model.id === id);
  const matching = offered?.filter(
    ({ id }) => !isChosen(id) && id.toLowerCase().includes(typed.trim().toLowerCase()),
  );
  function add(id: string): void {
    if (id && !isChosen(id))
      onChange([...models, modelDraftOf(offered?.find((model) => model.id === id) ?? { id })]);
    onTyped("");
  }

  return (
    <div className="space-y-3">
      <Field label="Model id" hint={offered?.length === 0 ? "The server lists no models." : undefined}>
        {(control) => (
          <div className="flex items-center gap-2">
            <Input
              {...control}
              placeholder={offered ? "Filter, or type an id" : "Type an id"}
              value={typed}
              onChange={(event) => onTyped(event.target.value)}
              onKeyDown={(event) => {
                if (event.key !== "Enter") return;
                event.preventDefault();
                add(typed.trim());
              }}
            />
            <Button disabled={!typed.trim()} onClick={() => add(typed.trim())}>
              Add
            </Button>
          </div>
        )}
      </Field>
      {matching && matching.length > 0 && (
        <ul aria-label="Models on offer" className="max-h-40 overflow-y-auto rounded-lg border p-1">
          {matching.map(({ id }) => (
            <Row key={id} icon={Plus} name={id} onClick={() => add(id)} />
          ))}
        </ul>
      )}
      {models.map((draft, index) => (
        <ModelFields
          key={draft.model.id}
          draft={draft}
          onChange={(changed) => onChange(changed ? models.with(index, changed) : models.toSpliced(index, 1))}
        />
      ))}
      {models.length > 0 && (
        <p className="text-muted text-xs">
          Prices are US dollars per million tokens. What you leave empty comes from the server or the built-in
          price list.
        </p>
      )}
    </div>
  );
}

function ModelFields({
  draft,
  onChange,
}: {
  draft: ModelDraft;
  onChange(draft: ModelDraft | undefined): void;
}): ReactNode {
  const { model, typed } = draft;
  return (
    <fieldset aria-label={model.id} className="min-w-0 rounded-xl border bg-panel px-3 pt-1 pb-3">
      <div className="flex items-center gap-3 text-sm">
        <span className="flex-1 truncate font-medium">{model.id}</span>
        <label className="flex items-center gap-1.5 text-muted touch:h-11">
          <input
            type="checkbox"
            className="accent-accent"
            checked={model.images === false}
            onChange={({ target }) => onChange({ typed, model: { ...model, images: !target.checked } })}
          />
          Text only
        </label>
        <IconButton
          icon={X}
          label={`Remove ${model.id}`}
          onClick={() => onChange(undefined)}
          className="-mr-2"
        />
      </div>
      <div className="grid grid-cols-2 gap-2 sm:grid-cols-3 [&_label]:font-normal [&_label]:text-muted [&_label]:text-xs">
        {FIELD_NAMES.map((name) => (
          <Field key={name} label={FIELDS[name]}>
            {(control) => (
              <Input
                {...control}
                inputMode="decimal"
                placeholder={name === "context_window" ? "Automatic" : ""}
                value={typed[name] ?? ""}
                onChange={({ target }) => onChange({ model, typed: { ...typed, [name]: target.value } })}
              />
            )}
          </Field>
        ))}
      </div>
    </fieldset>
  );
}

import { Plus, X } from "lucide-react";
import type { ReactNode } from "react";
import { LIMITS } from "@/lib/protocol/limits";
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

function numberIn({ typed }: ModelDraft, name: FieldName): number | undefined {
  return (name === "context_window" ? parseTokenCount : parsePrice)(typed[name] ?? "");
}

/** What is wrong with a field, as a sentence to stand beside it. */
function problemOf(draft: ModelDraft, name: FieldName): string | undefined {
  const isTyped = (field: FieldName): boolean => Boolean(draft.typed[field]?.trim());
  const value = numberIn(draft, name) ?? -1;
  if (!isTyped(name))
    return (name === "input" || name === "output") && FIELD_NAMES.slice(1).some(isTyped)
      ? "Give this price too, or leave all empty."
      : undefined;
  if (name !== "context_window")
    return value >= 0 && value <= LIMITS.price
      ? undefined
      : "Write a price from 0 to a million, such as 1.25.";
  return value >= 1 && value <= LIMITS.tokenCount
    ? undefined
    : "Write a whole number from 1 to a billion, such as 128000 or 128k.";
}

/** Throws if a field has a problem. */
export function modelOf(draft: ModelDraft): ModelInfo {
  const faulty = FIELD_NAMES.find((name) => problemOf(draft, name));
  if (faulty) throw new Error(`Mend the ${FIELDS[faulty].toLowerCase()} of ${draft.model.id} first.`);
  const [context_window, input, output, cache_read, cache_write] = FIELD_NAMES.map((name) =>
    numberIn(draft, name),
  );
  const hasPrices = input !== undefined && output !== undefined;
  return {
    ...draft.model,
    context_window,
    prices: hasPrices ? { input, output, cache_read, cache_write } : undefined,
  };
}

/**
 * The model that the text in the id field stands for. Only a scrap of an id on offer, cut inside a word or
 * from its middle, is a mere filter. `gpt-4` and `llama3` are ids, although `gpt-4o` and `llama3:8b` begin so.
 */
export function typedModelOf(typed: string, offered: ModelInfo[] = []): ModelInfo | undefined {
  const id = typed.trim();
  const text = id.toLowerCase();
  const holding = offered.map((model) => model.id.toLowerCase()).filter((other) => other.includes(text));
  const beginsWithWholeWords = (other: string): boolean =>
    other.startsWith(text) && /^(\d\D|\p{L}\P{L})$/u.test(other.slice(text.length - 1, text.length + 1));
  const isId = id && (holding.length === 0 || holding.some(beginsWithWholeWords));
  return offered.find((model) => model.id.toLowerCase() === text) ?? (isId ? { id } : undefined);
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
  const meant = typedModelOf(typed, offered);
  function hint(): string | undefined {
    if (meant) return isChosen(meant.id) ? undefined : `${meant.id} is saved too.`;
    if (typed.trim())
      return "This only filters the list. Pick a model from it, or press Add to use it as an id.";
    return offered?.length === 0 ? "The server lists no models." : undefined;
  }

  return (
    <div className="space-y-3">
      <Field label="Model id" hint={hint()}>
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
                const picked = meant ?? (matching?.length === 1 ? matching[0] : undefined);
                if (picked) add(picked.id);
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
        <span className="min-w-0 flex-1 font-medium wrap-anywhere">{model.id}</span>
        <label className="flex shrink-0 items-center gap-1.5 text-muted touch:h-11">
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
          <Field key={name} label={FIELDS[name]} problem={problemOf(draft, name)}>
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

import type { Model } from "@/lib/engine/ports";
import { Refused } from "@/lib/protocol/errors";
import type { Effort } from "@/lib/protocol/messages";
import type { ModelChoice, ModelInfo, ProviderInfo, Settings } from "@/lib/protocol/resources";
import { DEMO } from "@/lib/providers/demo/model";
import { presetFor, quirksOf } from "@/lib/providers/presets";
import type { Endpoint } from "@/lib/providers/wire";

export interface Provider extends ProviderInfo {
  api_key?: string;
}

export type ResolvedModel = ModelInfo & { context_window: number; images: boolean };

/** The providers and settings as they were at one moment. */
export class Catalog {
  constructor(
    /** In order of preference, with the demo last. */
    readonly providers: Provider[],
    readonly settings: Settings,
    private readonly idleMs: number,
  ) {}

  find(name: string): Provider | undefined {
    return this.providers.find((provider) => provider.name === name);
  }

  /** The demo is the default only while no real model is set up. */
  defaultChoice(): ModelChoice {
    const chosen = this.settings.default_model;
    if (chosen && this.offers(this.find(chosen.provider), chosen.model_id)) return chosen;
    const provider = this.providers.find(({ models }) => models.length > 0) ?? DEMO;
    return { provider: provider.name, model_id: provider.models[0]?.id ?? "" };
  }

  /** Completes a choice that names a provider, a model, both or neither. */
  choose(
    { provider: name, model_id }: Partial<ModelChoice>,
    preferred: ModelChoice = this.defaultChoice(),
  ): ModelChoice {
    const listing = this.providers.filter(({ models }) => models.some(({ id }) => id === model_id));
    const implied = listing.find((other) => other.name === preferred.provider) ?? listing[0];
    const wanted = name ?? implied?.name ?? preferred.provider;
    const provider = this.find(wanted);
    if (!provider)
      throw new Refused(400, "unknown_provider", `There is no provider named ${JSON.stringify(wanted)}.`);
    const id = model_id ?? (wanted === preferred.provider ? preferred.model_id : provider.models[0]?.id);
    if (id !== undefined && this.offers(provider, id)) return { provider: wanted, model_id: id };
    throw new Refused(
      400,
      "unknown_model",
      `The provider ${JSON.stringify(wanted)} lists no model ${JSON.stringify(id ?? "")}.`,
    );
  }

  describe({ provider: name, model_id }: ModelChoice): ResolvedModel {
    const provider = this.find(name);
    const { context_window, images } = quirksOf(provider && presetOf(provider));
    const listed = provider?.models.find(({ id }) => id === model_id);
    return {
      ...listed,
      id: model_id,
      context_window: listed?.context_window ?? context_window,
      images: listed?.images ?? images,
    };
  }

  model({ provider, model_id, effort }: ModelChoice & { effort: Effort | null }): Model {
    const { context_window, prices } = this.describe({ provider, model_id });
    return { provider, model_id, effort, context_window, prices };
  }

  /** `undefined` for the demo, which has no address. */
  endpoint(
    provider: Pick<Provider, "name" | "api" | "base_url" | "preset" | "api_key">,
  ): Endpoint | undefined {
    const { name, api, base_url, api_key } = provider;
    if (api === "demo") return undefined;
    const preset = presetOf(provider);
    const label = preset?.id === name.toLowerCase() ? preset.label : name;
    return { label, api, base_url, api_key, quirks: quirksOf(preset), idleMs: this.idleMs };
  }

  /** A provider from the environment has no list to keep, so it takes any model's id. */
  private offers(provider: Provider | undefined, modelId: string): boolean {
    return provider?.source === "environment" || (provider?.models.some(({ id }) => id === modelId) ?? false);
  }
}

function presetOf({ preset, base_url }: Pick<Provider, "preset" | "base_url">): ReturnType<typeof presetFor> {
  return presetFor(preset, base_url);
}
